// Operations that move elements without looking at them.

#include <cstdlib>

#include "ops/arrays.hpp"
#include "ops/size_limit.hpp"
#include "ops/staging.hpp"

namespace weft::ops {
namespace {

void require_two_axes(const Builder& builder, std::string_view name, const Value& array) {
  if (array.rank < 2) {
    fail(builder, "{} needs an array of rank 2 or more, but got {}", name, type_name(builder, array));
  }
}

/// The element at `indices` of the parts laid end to end. `starts` has where each begins.
Ids pick_part(Builder& builder, std::span<const Value> parts, std::span<const Id> starts, Ids indices) {
  if (parts.size() == 1) {
    indices[0] = subtract(builder, indices[0], starts[0]);
    return leaves(element_at(builder, parts[0], indices));
  }
  const std::size_t half = parts.size() / 2;
  return builder.if_else(
      is_less(builder, indices[0], starts[half]),
      [&] { return pick_part(builder, parts.first(half), starts.first(half), indices); },
      [&] { return pick_part(builder, parts.subspan(half), starts.subspan(half), indices); });
}

bool is_small_constant(const Builder& builder, Id integer) {
  constexpr double kSmall = 16;
  const std::optional<Scalar> constant = builder.module().constant(integer);
  return constant && std::abs(constant->as_float()) <= kSmall;
}

}  // namespace

Value concat(Builder& builder, const Values& arrays) {
  if (arrays.empty()) fail(builder, "concat needs at least one array");
  length_of(builder, "concat", arrays.front());
  const ValueType type = type_of(builder, arrays.front());
  Ids row_sizes = drop(extents(builder, arrays.front()), 1);
  Values parts;
  Ids starts;
  Id total = builder.i64(0);
  Id fits = builder.boolean(true);
  for (const Value& array : arrays) {
    parts.push_back(conform(builder, "each array given to concat, like the first,", array, type));
    const Ids sizes = extents(builder, parts.back());
    for (std::size_t axis = 0; axis < row_sizes.size(); ++axis) {
      row_sizes[axis] = larger(builder, row_sizes[axis], sizes[axis + 1]);
    }
    starts.push_back(total);
    total = add(builder, total, sizes[0]);
    if (parts.size() > 1) fits = both(builder, fits, is_at_most(builder, builder.i64(0), total));
  }
  if (parts.size() == 1) return parts.front();
  for (const Value& part : parts) require_rows(builder, "concat", part, row_sizes);
  total = limited_size(builder, total);
  builder.require(fits, "size overflow in concat: the lengths add up to 2^63 or more", {});
  return tabulate(builder, "concat", joined({total}, row_sizes),
                  [&](const Ids& at) { return like(builder, parts.front(), pick_part(builder, parts, starts, at)); });
}

Value reverse(Builder& builder, const Value& array) {
  const Id n = length_of(builder, "reverse", array);
  return rearranged(builder, array, n, [&](Id i) { return subtract(builder, offset_by(builder, n, -1), i); });
}

Value rotate(Builder& builder, const Value& distance, const Value& array) {
  const Id n = length_of(builder, "rotate", array);
  const Id given = integer_of(builder, "the distance given to rotate", distance);
  if (is_small_constant(builder, given)) {
    // Range analysis makes this a plain loop with short edges.
    return rearranged(builder, array, n, [&](Id i) {
      return builder.scalar(ScalarOp::FloorMod, {add(builder, i, widened(builder, given)), n});
    });
  }
  const ScalarType wide = is_signed(builder.type(given).element) ? ScalarType::I64 : ScalarType::U64;
  const Id remainder = builder.scalar(ScalarOp::FloorMod, {builder.cast(wide, given), builder.cast(wide, n)});
  const Id shift = builder.cast(ScalarType::I64, remainder);
  const Id turn = subtract(builder, n, shift);
  return rearranged(builder, array, n, [&](Id i) {
    return select(builder, is_less(builder, i, turn), add(builder, i, shift), subtract(builder, i, turn));
  });
}

Value transpose(Builder& builder, const Value& array) {
  require_two_axes(builder, "transpose", array);
  const Ids sizes = extents(builder, array);
  return tabulate(builder, "transpose", {sizes[1], sizes[0]}, [&](const Ids& at) {
    return element_at(builder, array, {at[1], at[0]});
  });
}

Value flatten(Builder& builder, const Value& array) {
  require_two_axes(builder, "flatten", array);
  const Ids sizes = extents(builder, array);
  const Id n = limited_size(builder, element_count(builder, "flatten", {sizes[0], sizes[1]}));
  return viewed(builder, array, joined({n}, drop(sizes, 2)));
}

Value reshape(Builder& builder, const Value& shape, const Value& array) {
  length_of(builder, "reshape", array);
  const Ids sizes = sizes_of(builder, "the shape given to reshape", shape);
  const Id wanted = element_count(builder, "reshape", sizes);
  const Id present = element_count(builder, "reshape", extents(builder, array));
  builder.require(is_equal(builder, wanted, present),
                  "size mismatch in reshape: the array has {} elements, but the new shape has {}", {present, wanted});
  return viewed(builder, array, sizes);
}

}  // namespace weft::ops
