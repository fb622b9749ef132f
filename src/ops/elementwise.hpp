#pragma once

#include "ops/value.hpp"

namespace weft::ops {

/// Applies `function` to the scalars that meet when `operands` are laid over one another: a scalar fits every part and
/// element, and an array of lower rank is repeated along the leading axes. `name` is for errors.
Value lift(ir::Builder& builder, std::string_view name, const Values& operands,
           const std::function<ir::Id(const ir::Ids& scalars)>& function);

/// Any operation but Cast, Bitcast and InBounds, lifted. Integer division and powers are checked.
Value apply(ir::Builder& builder, ScalarOp op, const Values& operands);
/// The same on scalars, for use in lift.
ir::Id apply_to_scalars(ir::Builder& builder, ScalarOp op, ir::Ids operands);

/// FloorDiv on integers and Div on floats.
Value divide_flooring(ir::Builder& builder, const Value& left, const Value& right);
Value greater(ir::Builder& builder, const Value& left, const Value& right);
Value greater_equal(ir::Builder& builder, const Value& left, const Value& right);
Value cast(ir::Builder& builder, ScalarType to, const Value& value);
Value where(ir::Builder& builder, const Value& condition, const Value& then, const Value& otherwise);

/// Counter-based draws of type f64, lifted. The seed and the counter may have any integer types.
Value uniform(ir::Builder& builder, const Value& seed, const Value& counter);
Value normal(ir::Builder& builder, const Value& seed, const Value& counter);

}  // namespace weft::ops
