#pragma once

#include "runtime/datum.hpp"
#include "text/script.hpp"

namespace weft::cli {

/// A size that `[]` leaves open, as it has no rows to show it.
constexpr std::int64_t kOpenSize = -1;

/// Reads a value written as in the language: one Datum for each leaf of the parameter's type.
/// A mistake is an Error at the parameter.
std::vector<runtime::Datum> read_written_value(const std::string& text, const text::Parameter& parameter);

/// Throws Error at the parameter, about the word given for it.
[[noreturn]] void fail_argument(const text::Parameter& parameter, std::string_view word, std::string_view cause);

}  // namespace weft::cli
