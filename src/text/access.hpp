#pragma once

#include "text/stage.hpp"

// Reading and replacing the parts of values.

namespace weft::text {

/// `value.name` or `value.0`
TermPtr select(Stage& stage, TermPtr value, std::string_view part);

/// `{record with name = value}`
TermPtr with_field(Stage& stage, TermPtr record, std::string_view name, TermPtr value);

/// `list[indices...]` as a literal, so that a table of numbers takes the type that its elements are used at.
/// Null unless `list` is a literal array of scalars and the indices suit it.
TermPtr literal_element(Stage& stage, TermPtr list, const ops::Values& indices);

}  // namespace weft::text
