#pragma once

#include "ir/builder.hpp"

namespace weft::ir {

/// A simpler value that equals the operation in every math mode, or None. For a commutative operation, a constant
/// operand must come last.
Id fold(Builder& builder, ScalarOp op, ScalarType result, const Ids& operands);

}  // namespace weft::ir
