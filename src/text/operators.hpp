#pragma once

#include "text/library.hpp"
#include "text/stage.hpp"

// Operators, math functions and casts, which keep literals as literals where they can.

namespace weft::text {

/// Applies a builtin that works element by element.
TermPtr elementwise(Stage& stage, const Builtin& builtin, const TermList& operands);
/// The same on run-time values.
ops::Value compute(ir::Builder& builder, const Builtin& builtin, const ops::Values& operands);

TermPtr cast(Stage& stage, ScalarType to, TermPtr operand);
TermPtr where(Stage& stage, TermPtr condition, TermPtr then, TermPtr otherwise);

/// The parts of a tuple or record `term` in the order of those of `model`. Empty if the two are not built alike.
TermList parts_like(TermPtr term, TermPtr model);

}  // namespace weft::text
