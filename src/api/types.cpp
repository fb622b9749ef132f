#include "api/types.hpp"

#include <fmt/core.h>

#include <weft/detail/promotion.hpp>

#include "ops/elementwise.hpp"

namespace weft::api {
namespace {

using detail::Type;

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names(1);
  for (const char letter : list) {
    if (letter == ',') {
      names.emplace_back();
    } else if (letter != ' ') {
      names.back() += letter;
    }
  }
  return names;
}

/// A count that is too large must stay so when it is narrowed to the type of the value that it shifts.
ir::Id shift_count(ir::Builder& builder, ir::Id count, ScalarType shifted) {
  const ScalarType type = builder.type(count).element;
  if (is_float(type))
    fail_at(builder.site(), fmt::format("a shift count must be an integer, but is {}", name_of(type)));
  if (byte_size(type) <= byte_size(shifted)) return count;
  const ir::Id too_large = builder.constant(Scalar::of_int(ScalarType::U64, 64));
  return builder.scalar(ScalarOp::Min, {builder.cast(ScalarType::U64, count), too_large});
}

ir::Ids promote(ir::Builder& builder, ScalarOp op, ir::Ids scalars) {
  const std::span<ir::Id> promoted = std::span(scalars).subspan(op == ScalarOp::Select ? 1 : 0);
  const auto type_of = [&](ir::Id id) { return builder.type(id).element; };
  ScalarType type = type_of(promoted.front());
  for (const ir::Id id : promoted.subspan(1)) {
    type = detail::operand_type(op == ScalarOp::Fma ? ScalarOp::Select : op, type, type_of(id));
  }
  type = detail::operand_type(op, type, type);
  if (op == ScalarOp::Shl || op == ScalarOp::Shr) promoted[1] = shift_count(builder, promoted[1], type);
  for (ir::Id& id : promoted) id = builder.cast(type, id);
  return scalars;
}

}  // namespace

ops::ValueType value_type(const Type& type) {
  ops::ValueType result = ops::ValueType::of(type.scalar);
  if (type.form != Type::Form::Scalar) {
    std::vector<ops::ValueType> parts;
    for (const Type& part : parts_of(type)) parts.push_back(value_type(part));
    result = type.form == Type::Form::Tuple ? ops::ValueType::tuple(std::move(parts))
                                            : ops::ValueType::record(split_names(type.field_names), std::move(parts));
  }
  return type.rank > 0 ? ops::with_rank(std::move(result), type.rank) : result;
}

ops::Value convert(ir::Builder& builder, const ops::Value& value, const ops::ValueType& type) {
  if (!value.is_leaf() && (type.is_leaf() || value.parts.size() != type.parts.size())) {
    fail_at(builder.site(), fmt::format("cannot convert {} to {}", ops::type_name(builder, value), to_string(type)));
  }
  if (type.is_leaf()) return ops::cast(builder, type.leaf, value);

  ops::Value result{.form = type.form, .rank = type.is_array() ? value.rank : 0, .names = type.names};
  for (std::size_t i = 0; i < type.parts.size(); ++i) {
    result.parts.push_back(convert(builder, value.is_leaf() ? value : value.parts[i], type.parts[i]));
  }
  return result;
}

ops::Value apply_promoted(ir::Builder& builder, ScalarOp op, const ops::Values& operands) {
  return ops::lift(builder, name_of(op), operands, [&](const ir::Ids& scalars) {
    return ops::apply_to_scalars(builder, op, promote(builder, op, scalars));
  });
}

}  // namespace weft::api
