#pragma once

#include "ops/value.hpp"

/// Making arrays, reading them and rearranging them. A shape is an integer or a tuple of integers.
namespace weft::ops {

/// The size along an axis that the array is known to have.
ir::Id size(ir::Builder& builder, const Value& array, int axis);
Value len(ir::Builder& builder, const Value& array);
/// A tuple, or one i64 for rank 1.
Value shape(ir::Builder& builder, const Value& array);

/// `[a, b, c]`, of one or more elements or rows.
Value array_of(ir::Builder& builder, const Values& elements);
/// An array of this type whose sizes are all 0.
Value empty_array(ir::Builder& builder, const ValueType& type);
Value iota(ir::Builder& builder, const Value& n);
/// `count` may be a shape.
Value replicate(ir::Builder& builder, const Value& count, const Value& element);
/// `function` gets one i64 for each axis.
Value generate(ir::Builder& builder, const Value& shape, const Nary& function);

Value map(ir::Builder& builder, const Nary& function, const Values& arrays);
/// `function` gets the index, then the elements.
Value mapi(ir::Builder& builder, const Nary& function, const Values& arrays);
Value zip(ir::Builder& builder, const Values& arrays);
Value unzip(ir::Builder& builder, const Value& array);
/// A negative axis counts from the last. `function` gives an element, or a vector that takes the axis's place.
Value along(ir::Builder& builder, int axis, const Unary& function, const Value& array);

/// One entry between square brackets: an index or a tuple of them, or else a slice.
struct Subscript {
  std::optional<Value> index;
  std::optional<Value> low;
  std::optional<Value> high;
  std::optional<Value> step;

  static Subscript at(Value index) { return {std::move(index), {}, {}, {}}; }
  static Subscript slice(std::optional<Value> low = {}, std::optional<Value> high = {},
                         std::optional<Value> step = {}) {
    return {{}, std::move(low), std::move(high), std::move(step)};
  }
};

Value index(ir::Builder& builder, const Value& array, const std::vector<Subscript>& subscripts);
/// `indices` may have any rank, and hold tuples.
Value gather(ir::Builder& builder, const Value& array, const Value& indices);
/// `index` may be a tuple.
Value update(ir::Builder& builder, const Value& array, const Value& index, const Seed& value);

Value concat(ir::Builder& builder, const Values& arrays);
Value reverse(ir::Builder& builder, const Value& array);
Value rotate(ir::Builder& builder, const Value& distance, const Value& array);
Value transpose(ir::Builder& builder, const Value& array);
Value flatten(ir::Builder& builder, const Value& array);
Value reshape(ir::Builder& builder, const Value& shape, const Value& array);

/// What a stencil reads outside its array.
struct Edge {
  enum class Rule : std::uint8_t { Wrap, Clamp, Mirror, Fill };
  Rule rule = Rule::Clamp;
  Seed fill;
};

/// `function` gets `at`, which takes an offset for each axis, singly or in tuples. It may be copied, but is good only
/// until `function` returns.
Value stencil(ir::Builder& builder, const std::function<Value(const Nary& at)>& function, const Edge& edge,
              const Value& array);

}  // namespace weft::ops
