// Reductions with a fixed operator, and the products that are written with them.

#include <limits>

#include "ops/collectives.hpp"
#include "ops/elementwise.hpp"
#include "ops/staging.hpp"

namespace weft::ops {
namespace {

/// A reduction of all elements.
struct Total {
  std::string_view name;
  ScalarOp op;
  std::string_view domain;
  bool (*takes)(ScalarType);
  Scalar (*neutral)(ScalarType);
};

bool is_number(ScalarType type) { return type != ScalarType::Bool; }
bool is_bool(ScalarType type) { return type == ScalarType::Bool; }
Scalar zero(ScalarType type) { return Scalar::of_int(type, 0); }
Scalar one(ScalarType type) { return Scalar::of_int(type, 1); }

constexpr Total kSum{"sum", ScalarOp::Add, "numbers", is_number, zero};
constexpr Total kProduct{"product", ScalarOp::Mul, "numbers", is_number, one};
constexpr Total kMean{"mean", ScalarOp::Add, "floats", is_float, zero};
constexpr Total kAny{"any", ScalarOp::Or, "bool", is_bool, zero};
constexpr Total kAll{"all", ScalarOp::And, "bool", is_bool, one};
constexpr Total kMin{"min", ScalarOp::Min, "numbers", is_number, Scalar::greatest};
constexpr Total kMax{"max", ScalarOp::Max, "numbers", is_number, Scalar::least};

void require_domain(const Builder& builder, std::string_view name, const Total& total, const Value& value) {
  for (const Id leaf : leaves(value)) {
    if (total.takes(builder.type(leaf).element)) continue;
    fail(builder, "{} takes {}, but got {}", name, total.domain, type_name(builder, value));
  }
}

void require_not_empty(Builder& builder, std::string_view name, const Ids& sizes) {
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    builder.require(is_less(builder, builder.i64(0), sizes[axis]),
                    fmt::format("{} of an empty array: axis {} has size 0", name, axis), {});
  }
}

Ids reduce_axes(Builder& builder, const Total& total, const Value& array, const Ids& sizes, const Ids& outer) {
  if (outer.size() == sizes.size()) return leaves(element_at(builder, array, outer));
  const Ids neutrals =
      mapped(leaves(array), [&](Id leaf) { return builder.constant(total.neutral(builder.type(leaf).element)); });
  const auto inner = [&](Id i) { return reduce_axes(builder, total, array, sizes, joined(outer, {i})); };
  const auto combine = [&](Ids left, const Ids& right) {
    for (std::size_t k = 0; k < left.size(); ++k) left[k] = builder.scalar(total.op, {left[k], right[k]});
    return left;
  };
  return builder.reduce(sizes[outer.size()], neutrals, inner, combine, true);
}

Value total_of(Builder& builder, const Total& total, const Value& value) {
  require_domain(builder, total.name, total, value);
  if (!value.is_array()) {
    Value result = value;
    for (Value& part : result.parts) part = total_of(builder, total, part);
    return result;
  }
  const Ids sizes = extents(builder, value);
  if (total.op == ScalarOp::Min || total.op == ScalarOp::Max) require_not_empty(builder, total.name, sizes);
  Value result = like(builder, value, reduce_axes(builder, total, value, sizes, {}));
  if (&total != &kMean) return result;
  Id count = builder.i64(1);
  for (const Id size : sizes) count = multiply(builder, count, size);
  return transform_leaves(builder, result, [&](Id sum) {
    return builder.scalar(ScalarOp::Div, {sum, builder.cast(builder.type(sum).element, count)});
  });
}

/// Ties go to the lower index, which makes the operator commute.
Value index_of_extreme(Builder& builder, std::string_view name, const Total& extreme, const Value& vector) {
  if (!vector.is_leaf() || vector.rank != 1) {
    fail(builder, "{} needs an array of scalars of rank 1, but got {}", name, type_name(builder, vector));
  }
  const Id n = builder.size(vector.leaf, 0);
  require_not_empty(builder, name, {n});
  const ScalarType given = builder.type(vector.leaf).element;
  const ScalarType type = is_bool(given) ? ScalarType::U8 : given;
  const auto candidate = [&](Id i) { return Ids{builder.cast(type, builder.index(vector.leaf, {i})), i}; };
  const auto beats = [&](Id x, Id y) {
    const Id ordinarily = extreme.op == ScalarOp::Min ? is_less(builder, x, y) : is_less(builder, y, x);
    if (!is_float(type)) return ordinarily;
    return either(builder, ordinarily, both(builder, is_nan(builder, x), negation(builder, is_nan(builder, y))));
  };
  const auto winner = [&](const Ids& left, const Ids& right) {
    const Id wins_tie = both(builder, negation(builder, beats(left[0], right[0])), is_less(builder, right[1], left[1]));
    const Id take_right = either(builder, beats(right[0], left[0]), wins_tie);
    return Ids{select(builder, take_right, right[0], left[0]), select(builder, take_right, right[1], left[1])};
  };
  const Ids nothing{builder.constant(extreme.neutral(type)), builder.i64(std::numeric_limits<std::int64_t>::max())};
  return Value::of(builder.reduce(n, nothing, candidate, winner, true)[1]);
}

/// Sums over the last axis of `left` and the first of `right`.
Value contract(Builder& builder, std::string_view name, const Value& left, const Value& right) {
  require_domain(builder, name, kSum, left);
  const bool scales = left.is_leaf() != right.is_leaf();
  if (!scales && !same_type(element_type(builder, left), element_type(builder, right))) {
    fail(builder, "{} needs elements of one type, but got {}", name, type_names(builder, {left, right}));
  }
  const Ids left_sizes = extents(builder, left);
  const Ids right_sizes = extents(builder, right);
  const std::size_t outer = left_sizes.size() - 1;
  const Id n = builder.same_size(left_sizes.back(), right_sizes.front());
  return tabulate(builder, name, joined(take(left_sizes, outer), drop(right_sizes, 1)), [&](const Ids& at) {
    return sum(builder, tabulate(builder, name, {n}, [&](const Ids& k) {
                 return apply(builder, ScalarOp::Mul,
                              {element_at(builder, left, joined(take(at, outer), k)),
                               element_at(builder, right, joined(k, drop(at, outer)))});
               }));
  });
}

}  // namespace

Value sum(Builder& builder, const Value& array) { return total_of(builder, kSum, array); }
Value product(Builder& builder, const Value& array) { return total_of(builder, kProduct, array); }
Value mean(Builder& builder, const Value& array) { return total_of(builder, kMean, array); }
Value any(Builder& builder, const Value& array) { return total_of(builder, kAny, array); }
Value all(Builder& builder, const Value& array) { return total_of(builder, kAll, array); }
Value min(Builder& builder, const Value& array) { return total_of(builder, kMin, array); }
Value max(Builder& builder, const Value& array) { return total_of(builder, kMax, array); }

Value argmin(Builder& builder, const Value& vector) { return index_of_extreme(builder, "argmin", kMin, vector); }
Value argmax(Builder& builder, const Value& vector) { return index_of_extreme(builder, "argmax", kMax, vector); }

Value count(Builder& builder, const Unary& predicate, const Value& array) {
  return sum(builder, tabulate(builder, "count", {length_of(builder, "count", array)}, [&](const Ids& at) {
               const Id passes = holds_for(builder, "count", predicate, element_at(builder, array, at));
               return Value::of(builder.cast(ScalarType::I64, passes));
             }));
}

Value dot(Builder& builder, const Value& left, const Value& right) {
  if (left.rank != 1 || right.rank != 1) {
    fail(builder, "dot needs two arrays of rank 1, but got {}", type_names(builder, {left, right}));
  }
  return contract(builder, "dot", left, right);
}

Value matmul(Builder& builder, const Value& left, const Value& right) {
  if (std::max(left.rank, right.rank) != 2 || std::min(left.rank, right.rank) == 0) {
    fail(builder, "matmul needs an array of rank 2 and one of rank 1 or 2, but got {}",
         type_names(builder, {left, right}));
  }
  return contract(builder, "matmul", left, right);
}

}  // namespace weft::ops
