// Operations that rest on the natural order: ascending, NaN last, -0 equal to 0, and parts from left to right.

#include "ops/collectives.hpp"
#include "ops/combining.hpp"

namespace weft::ops {
namespace {

struct Comparison {
  Id less;
  Id equal;
};

/// `first`, unless it is a tie.
Comparison then_by(Builder& builder, Comparison first, Comparison second) {
  return {either(builder, first.less, both(builder, first.equal, second.less)),
          both(builder, first.equal, second.equal)};
}

Comparison compare_scalars(Builder& builder, Id x, Id y) {
  const ScalarType type = builder.type(x).element;
  const Id equal = is_equal(builder, x, y);
  if (type == ScalarType::Bool) return {both(builder, negation(builder, x), y), equal};
  if (!is_float(type)) return {is_less(builder, x, y), equal};
  const Id only_y_is_nan = both(builder, negation(builder, is_nan(builder, x)), is_nan(builder, y));
  return {either(builder, is_less(builder, x, y), only_y_is_nan),
          either(builder, equal, both(builder, is_nan(builder, x), is_nan(builder, y)))};
}

/// Compares the elements or rows of two arrays of one element type, whose rows have `row_sizes`.
Comparison compare(Builder& builder, const Value& left, const Ids& left_at, const Value& right, const Ids& right_at,
                   const Ids& row_sizes) {
  Comparison result{builder.boolean(false), builder.boolean(true)};
  if (row_sizes.empty()) {
    const Ids xs = leaves(element_at(builder, left, left_at));
    const Ids ys = leaves(element_at(builder, right, right_at));
    for (std::size_t k = 0; k < xs.size(); ++k)
      result = then_by(builder, result, compare_scalars(builder, xs[k], ys[k]));
    return result;
  }
  const auto column = [&](Id j) {
    const Comparison inner =
        compare(builder, left, joined(left_at, {j}), right, joined(right_at, {j}), drop(row_sizes, 1));
    return Ids{inner.less, inner.equal};
  };
  const auto combine = [&](const Ids& first, const Ids& second) {
    const Comparison combined = then_by(builder, {first[0], first[1]}, {second[0], second[1]});
    return Ids{combined.less, combined.equal};
  };
  const Ids found = builder.reduce(row_sizes[0], {result.less, result.equal}, column, combine);
  return {found[0], found[1]};
}

/// Sorts `order` by each of the vectors `keys` in turn, the last first. Each pass is stable, so the first decides most.
Id refine_order(Builder& builder, Id order, const Ids& keys) {
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    const Id within = builder.sort(permuted(builder, value_of(builder, *key), order).leaf, true);
    order = permuted(builder, value_of(builder, order), within).leaf;
  }
  return order;
}

/// The positions of the elements or rows of `keys`, in stable order.
Id order_of(Builder& builder, std::string_view operation, const Value& keys) {
  const Id n = length_of(builder, operation, keys);
  if (keys.rank == 1) {
    const Ids fields = leaves(keys);
    return refine_order(builder, builder.sort(fields.back(), true), take(fields, fields.size() - 1));
  }
  const Id width = element_count(builder, operation, drop(extents(builder, keys), 1));
  const Value table = viewed(builder, keys, {n, width});
  const Ids unsorted = builder.generate(n, [](Id i) { return Ids{i}; });
  return builder.for_loop(width, unsorted, [&](Id pass, const Ids& order) {
    const Id j = subtract(builder, offset_by(builder, width, -1), pass);
    const Ids column = builder.generate(n, [&](Id i) { return leaves(element_at(builder, table, {i, j})); });
    return Ids{refine_order(builder, order[0], column)};
  })[0];
}

Value sorted(Builder& builder, std::string_view operation, const Value& array) {
  if (array.is_leaf() && array.rank == 1) return value_of(builder, builder.sort(array.leaf, false));
  return permuted(builder, array, order_of(builder, operation, array));
}

Value keys_of(Builder& builder, std::string_view operation, const Unary& key, const Value& array) {
  return tabulate(builder, operation, {length_of(builder, operation, array)},
                  [&](const Ids& at) { return call_back(builder, key, element_at(builder, array, at)); });
}

/// Where each run of equal elements starts.
Id run_starts(Builder& builder, const Value& ordered) {
  const Ids sizes = extents(builder, ordered);
  return builder.compact(sizes[0], {1}, [&](Id i) {
    const Id before = larger(builder, offset_by(builder, i, -1), builder.i64(0));
    const Id repeats = compare(builder, ordered, {before}, ordered, {i}, drop(sizes, 1)).equal;
    return Ids{either(builder, is_zero(builder, i), negation(builder, repeats)), i};
  })[1];
}

}  // namespace

Value sort(Builder& builder, const Value& array) { return sorted(builder, "sort", array); }

Value argsort(Builder& builder, const Value& array) { return value_of(builder, order_of(builder, "argsort", array)); }

Value sort_by(Builder& builder, const Unary& key, const Value& array) {
  return permuted(builder, array, order_of(builder, "sort_by", keys_of(builder, "sort_by", key, array)));
}

Value unique(Builder& builder, const Value& array) {
  const Value ordered = sorted(builder, "unique", array);
  return permuted(builder, ordered, run_starts(builder, ordered));
}

Value group_by(Builder& builder, const Unary& key, const Value& array) {
  const Value keys = keys_of(builder, "group_by", key, array);
  const Id order = order_of(builder, "group_by", keys);
  const Value ordered_keys = permuted(builder, keys, order);
  const Id starts = run_starts(builder, ordered_keys);
  const Id groups = builder.size(starts, 0);
  const Ids lengths = builder.generate(groups, [&](Id group) {
    const Id next = offset_by(builder, group, 1);
    const Id end = choose(
        builder, is_less(builder, next, groups), [&] { return builder.index(starts, {next}); },
        [&] { return builder.size(order, 0); });
    return Ids{subtract(builder, end, builder.index(starts, {group}))};
  });
  return Value::tuple(
      {permuted(builder, ordered_keys, starts), value_of(builder, lengths[0]), permuted(builder, array, order)});
}

Value search_sorted(Builder& builder, const Value& array, const Value& given) {
  const Id n = length_of(builder, "search_sorted", array);
  const ValueType row = row_type(builder, array);
  const Value sought =
      conform(builder, "the value that search_sorted looks for", given, with_rank(row, std::max(row.rank, given.rank)));
  const Ids sizes = extents(builder, sought);
  const std::size_t outer = sought.rank - row.rank;
  require_rows(builder, "search_sorted", array, drop(sizes, outer));
  return tabulate(builder, "search_sorted", take(sizes, outer), [&](const Ids& at) {
    return Value::of(partition_point(builder, builder.i64(0), n, [&](Id i) {
      return compare(builder, array, {i}, sought, at, drop(sizes, outer)).less;
    }));
  });
}

}  // namespace weft::ops
