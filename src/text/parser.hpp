#pragma once

#include "text/syntax.hpp"

namespace weft::text {

/// Fills `file` from its source. Throws Error at the first mistake.
void parse_file(File& file);

/// Parses a source that holds one expression. Its nodes belong to `file`.
const Expr& parse_expression(File& file);

}  // namespace weft::text
