#pragma once

#include "text/stage.hpp"

// Literals stay terms until something needs their value. These functions give them types and work them out.

namespace weft::text {

/// `term` as a run-time value. Its literals take the types that `context` has in their places, or else their defaults.
/// Nothing else is converted, and the caller checks that the result is what it needs.
ops::Value settle(Stage& stage, TermPtr term, const Sketch& context = {});

/// Settles terms that must have one type and rank.
ops::Values settle_alike(Stage& stage, const TermList& terms);
/// Settles terms that must have one element type.
ops::Values settle_elements_alike(Stage& stage, const TermList& terms);

/// `term`, with each literal scalar that meets a tuple or record in `context` repeated for all its parts.
TermPtr spread_over(Stage& stage, TermPtr term, const Sketch& context);

/// `[a, b, c]`, which is a literal if some of its element type is still open.
TermPtr list_of(Stage& stage, TermList elements);

/// Some value of this type, for a place where none is ever used.
ops::Value placeholder(ir::Builder& builder, const ops::ValueType& type);

}  // namespace weft::text
