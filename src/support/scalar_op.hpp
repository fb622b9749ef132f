#pragma once

#include <span>
#include <string_view>

#include "support/scalar.hpp"

namespace weft {

std::string_view name_of(ScalarOp op);
int arity(ScalarOp op);
bool is_commutative(ScalarOp op);
/// Whether `op` gives a Bool whatever its operands are.
bool is_predicate(ScalarOp op);
/// Whether `op` is defined on operands of this type. For Select that is the type of the two choices.
bool accepts(ScalarOp op, ScalarType type);
/// A rough cost, in additions.
int cost_of(ScalarOp op, ScalarType type);

/// The one definition of what each operation means, for the constant folder, the interpreter and plans.
Scalar evaluate(ScalarOp op, ScalarType result, std::span<const Scalar> operands);

}  // namespace weft
