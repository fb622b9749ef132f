#pragma once

#include "cli/console.hpp"
#include "ops/value.hpp"
#include "runtime/datum.hpp"

namespace weft::cli {

enum class Notation : std::uint8_t {
  Json,
  Language,  ///< On one line, as an ARG is written.
  Reader,    ///< The same with a line for each row, and large arrays abbreviated.
};

/// Prints a value from its leaves, and ends the line.
void print_value(const ops::ValueType& type, std::span<const runtime::Datum> leaves, Notation notation,
                 const Sink& sink);

/// "1.25 ms"
std::string duration_text(double seconds);

}  // namespace weft::cli
