#include "ops/collectives.hpp"
#include "ops/combining.hpp"

namespace weft::ops {
namespace {

/// Runs that are known to tile an array.
struct Segments {
  Id count;
  Id lengths;
  Id offsets;
};

Segments checked_segments(Builder& builder, std::string_view operation, const Value& given, const Value& array) {
  Id lengths = integer_vector_of(builder, fmt::format("the lengths of {}", operation), given);
  const Id count = builder.size(lengths, 0);
  if (builder.type(lengths).element != ScalarType::I64) {
    lengths = builder.generate(count, [&](Id i) { return Ids{widened(builder, builder.index(given.leaf, {i}))}; })[0];
  }
  const Id total = checked_total(builder, operation, lengths);
  const Id n = length_of(builder, operation, array);
  builder.require(
      is_equal(builder, total, n),
      fmt::format("size mismatch in {}: the lengths add up to {{}}, but the array has size {{}}", operation),
      {total, n});
  return {count, lengths, offsets_of(builder, lengths)};
}

/// For each of n elements, whether it starts a segment.
Id head_flags(Builder& builder, const Segments& segments, Id n) {
  const Ids cleared = builder.generate(n, [&](Id) { return Ids{builder.boolean(false)}; });
  const auto head = [&](Id segment) {
    const Id is_empty = is_zero(builder, builder.index(segments.lengths, {segment}));
    const Id offset = builder.index(segments.offsets, {segment});
    return Ids{select(builder, is_empty, builder.i64(-1), offset), builder.boolean(true)};
  };
  return builder.scatter(segments.count, cleared, head, true)[0];
}

/// Scans pairs (whether a segment starts within, the total since that start).
Ids scan_column(Builder& builder, const Operator& op, Id heads, const Value& array, const Ids& column) {
  const auto element = [&](Id i) {
    return joined({builder.index(heads, {i})}, leaves(element_at(builder, array, joined({i}, column))));
  };
  const auto combine = [&](const Ids& left, const Ids& right) {
    // A branch, since the operator must not see, and perhaps fail on, elements of two segments.
    const Ids total = builder.if_else(
        right[0], [&] { return drop(right, 1); }, [&] { return op.on_scalars()(drop(left, 1), drop(right, 1)); });
    return joined({either(builder, left[0], right[0])}, total);
  };
  const Ids neutrals = joined({builder.boolean(false)}, op.neutral_at(column));
  return builder.scan(builder.size(heads, 0), neutrals, element, combine, false,
                      [](Id, const Ids& prefix) { return drop(prefix, 1); });
}

}  // namespace

Value segmented_reduce(Builder& builder, const Binary& function, const Seed& neutral, const Value& lengths,
                       const Value& array) {
  const Operator op(builder, "segmented_reduce", function, neutral, array);
  const Segments segments = checked_segments(builder, op.operation(), lengths, array);
  return tabulate(builder, op.operation(), {segments.count}, [&](const Ids& at) {
    const Id first = builder.index(segments.offsets, at);
    return reduce_run(builder, op, array, first, builder.index(segments.lengths, at), false);
  });
}

Value segmented_scan(Builder& builder, const Binary& function, const Seed& neutral, const Value& lengths,
                     const Value& array) {
  const Operator op(builder, "segmented_scan", function, neutral, array);
  const Segments segments = checked_segments(builder, op.operation(), lengths, array);
  const Id n = length_of(builder, op.operation(), array);
  const Id heads = head_flags(builder, segments, n);
  if (op.is_elementwise()) {
    return from_columns(builder, op, n, [&](const Ids& column) {
      return like(builder, array, scan_column(builder, op, heads, array, column));
    });
  }
  op.checked_row_sizes();
  const Advance advance = [&](Id i, const Value& total) {
    const Value row = element_at(builder, array, {i});
    const Ids next = builder.if_else(
        builder.index(heads, {i}), [&] { return leaves(row); }, [&] { return leaves(op(total, row)); });
    return like(builder, row, next);
  };
  return all_states(builder, op.operation(), n, op.neutral(), advance, false);
}

}  // namespace weft::ops
