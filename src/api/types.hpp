#pragma once

#include <weft/detail/core.hpp>

#include "ops/value.hpp"

namespace weft::api {

inline std::span<const detail::Type> parts_of(const detail::Type& type) { return {type.parts, type.part_count}; }

ops::ValueType value_type(const detail::Type& type);

/// C++'s implicit conversions, lifted: casts each scalar, matches tuples and records by position, and repeats a scalar
/// for every part. Arrays keep their ranks.
ops::Value convert(ir::Builder& builder, const ops::Value& value, const ops::ValueType& type);

/// ops::apply after C++'s promotions.
ops::Value apply_promoted(ir::Builder& builder, ScalarOp op, const ops::Values& operands);

}  // namespace weft::api
