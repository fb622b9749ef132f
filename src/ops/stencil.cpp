#include "ops/arrays.hpp"
#include "ops/staging.hpp"

namespace weft::ops {
namespace {

/// An index plus an offset up to this cannot overflow.
constexpr std::int64_t kFarthest = std::int64_t{1} << 62;

/// `(index + offset) mod period`, also where the sum would overflow.
Id periodic(Builder& builder, Id index, Id given, Id period) {
  Id offset = widened(builder, given);
  const Id farthest = builder.i64(kFarthest);
  const Id is_near = is_at_most(builder, offset, farthest);
  const auto nearer = [&] {
    if (builder.type(given).element == ScalarType::U64) {
      return widened(builder, builder.scalar(ScalarOp::Rem, {given, builder.cast(ScalarType::U64, period)}));
    }
    const Id whole_periods = subtract(builder, farthest, builder.scalar(ScalarOp::Rem, {farthest, period}));
    return subtract(builder, offset, whole_periods);
  };
  if (is_near != builder.boolean(true)) offset = select(builder, is_near, offset, nearer());
  return builder.scalar(ScalarOp::FloorMod, {add(builder, index, offset), period});
}

/// Where the neighbour is along one axis. In range for every rule but Fill.
Id neighbour(Builder& builder, Edge::Rule rule, Id index, Id given, Id size) {
  const Id offset = widened(builder, given);
  switch (rule) {
    case Edge::Rule::Wrap: return periodic(builder, index, given, size);
    case Edge::Rule::Clamp: {
      const Id moved = add(builder, index, smaller(builder, offset, builder.i64(kFarthest)));
      return smaller(builder, larger(builder, moved, builder.i64(0)), offset_by(builder, size, -1));
    }
    case Edge::Rule::Mirror: {
      const Id there_and_back = multiply(builder, offset_by(builder, size, -1), builder.i64(2));
      const Id period = larger(builder, there_and_back, size);
      const Id phase = periodic(builder, index, given, period);
      return smaller(builder, phase, subtract(builder, period, phase));
    }
    case Edge::Rule::Fill: break;
  }
  return add(builder, index, offset);
}

/// The function `at` for one centre. It holds copies, since a front end may keep it.
struct Neighbourhood {
  Builder& builder;
  Value array;
  Edge::Rule rule;
  Value fill;
  Ids centre;

  Value operator()(const Values& arguments) const {
    Ids offsets;
    for (const Value& argument : arguments) offsets = joined(offsets, integers_of(builder, "an offset", argument));
    if (offsets.size() != centre.size()) {
      fail(builder, "a stencil over {} needs an offset for each axis: its rank is {}, but it got {}",
           type_name(builder, array), centre.size(), offsets.size());
    }
    const Ids sizes = extents(builder, array);
    Ids at = centre;
    Id is_inside = builder.boolean(true);
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (widened(builder, offsets[axis]) == builder.i64(0)) continue;
      at[axis] = neighbour(builder, rule, centre[axis], offsets[axis], sizes[axis]);
      if (rule != Edge::Rule::Fill) continue;
      is_inside = both(builder, is_inside, builder.scalar(ScalarOp::InBounds, {at[axis], sizes[axis]}));
    }
    const auto read = [&] { return leaves(element_at(builder, array, at)); };
    if (is_inside == builder.boolean(true)) return like(builder, array, read());
    return like(builder, array, builder.if_else(is_inside, read, [&] { return leaves(fill); }));
  }
};

}  // namespace

Value stencil(Builder& builder, const std::function<Value(const Nary& at)>& function, const Edge& edge,
              const Value& array) {
  length_of(builder, "stencil", array);
  Value fill;
  if (edge.rule == Edge::Rule::Fill) {
    const ValueType element = element_type(builder, array);
    fill = conform(builder, "the value given to fill", call_back(builder, edge.fill, element), element);
  }
  return tabulate(builder, "stencil", extents(builder, array), [&](const Ids& centre) {
    return call_back(builder, function, Nary(Neighbourhood{builder, array, edge.rule, fill, centre}));
  });
}

}  // namespace weft::ops
