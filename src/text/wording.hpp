#pragma once

#include <string>
#include <string_view>
#include <vector>

// Pieces of error messages.

namespace weft::text {

constexpr std::size_t kLongestQuote = 60;

/// `text`, or its start and "..." if it is too long to quote.
std::string abridged(std::string_view text, std::size_t limit = kLongestQuote);

/// "1 argument", "2 arguments"
std::string counted(std::size_t count, std::string_view noun);

/// "; did you mean 'x'?" for the nearest candidate, or nothing if none is near. The first of equals wins.
std::string suggestion(std::string_view wrong, const std::vector<std::string_view>& candidates);

}  // namespace weft::text
