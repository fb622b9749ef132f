#pragma once

#include <set>
#include <string>
#include <string_view>

namespace weft::exporter {

/// Letters, digits and single underscores between them, with a letter first. It starts with `fallback` if need be.
std::string identifier_from(std::string_view name, std::string_view fallback);

std::string in_capitals(std::string name);
std::string in_small_letters(std::string name);

/// Gives out identifiers that differ from one another, and from what C and C++ programs have already.
class Names {
 public:
  /// The identifier, with a number after it if it is taken.
  std::string take(const std::string& identifier);
  /// The same, and never a symbol of the C library.
  std::string take_global(const std::string& identifier);

 private:
  std::set<std::string> taken_;
};

}  // namespace weft::exporter
