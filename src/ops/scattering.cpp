// Operations that send each value to a position of its own choosing.

#include "ops/collectives.hpp"
#include "ops/combining.hpp"
#include "ops/size_limit.hpp"

namespace weft::ops {
namespace {

/// The positions that the user's indices name, among `size` places.
class Positions {
 public:
  Positions(Builder& builder, std::string_view operation, const Value& indices, const Value& values, Id size)
      : builder_(builder),
        indices_(integer_vector_of(builder, fmt::format("the indices of {}", operation), indices)),
        count_(builder.same_size(builder.size(indices_, 0), length_of(builder, operation, values))),
        size_(size) {}

  Id count() const { return count_; }

  /// Negative for a value that is to be skipped.
  Id operator[](Id k) const {
    const Id index = builder_.index(indices_, {k});
    const Id position = widened(builder_, index);
    return builder_.check(is_less(builder_, position, size_), position, "index {} is out of bounds for size {}",
                          {index, size_});
  }

 private:
  Builder& builder_;
  Id indices_;
  Id count_;
  Id size_;
};

Builder::Body entries(Builder& builder, const Positions& positions, const Value& values, Ids row_sizes) {
  return [&builder, &positions, &values, row_sizes = std::move(row_sizes)](Id k) {
    const Id position = positions[k];
    return joined({position}, leaves(row_at(builder, values, {k}, row_sizes)));
  };
}

Value scatter_into(Builder& builder, const Value& destination, const Value& indices, const Value& given, bool unique) {
  const std::string_view operation = unique ? "scatter_unique" : "scatter";
  const Id size = length_of(builder, operation, destination);
  const Value values = conform(builder, fmt::format("the values of {}, like its destination,", operation), given,
                               type_of(builder, destination));
  const Positions positions(builder, operation, indices, values, size);
  const Ids row_sizes = drop(extents(builder, destination), 1);
  require_rows(builder, operation, values, row_sizes);
  const Builder::Body body = entries(builder, positions, values, row_sizes);
  return like(builder, destination, builder.scatter(positions.count(), leaves(destination), body, unique));
}

Value add_rows_in_turn(Builder& builder, const Operator& op, const Positions& positions, const Value& values,
                       const Value& empty) {
  const Ids row_sizes = op.checked_row_sizes();
  return final_state(builder, positions.count(), empty, [&](Id k, const Value& totals) {
    const Id bin = positions[k];
    const auto add_row = [&] {
      const Value total = op(row_at(builder, totals, {bin}, row_sizes), row_at(builder, values, {k}, row_sizes));
      same_sizes(builder, row_sizes, extents(builder, total));
      return leaves(replaced(builder, totals, {bin}, total));
    };
    const Id is_kept = is_at_most(builder, builder.i64(0), bin);
    return like(builder, totals, builder.if_else(is_kept, add_row, [&] { return leaves(totals); }));
  });
}

/// Sorts the rows by bin, so that the last of each run holds the bin's total after a scan.
Value add_sorted_rows(Builder& builder, const Operator& op, const Positions& positions, const Value& values,
                      const Value& empty) {
  const Ids row_sizes = op.checked_row_sizes();
  const Ids kept = builder.compact(positions.count(), {2}, [&](Id k) {
    const Id bin = positions[k];
    return Ids{is_at_most(builder, builder.i64(0), bin), bin, k};
  });
  const Id n = kept[0];
  const Id order = builder.sort(kept[1], true);
  const Id bins = permuted(builder, value_of(builder, kept[1]), order).leaf;
  const Value rows = tabulate(builder, op.operation(), {n}, [&](const Ids& at) {
    return row_at(builder, values, {builder.index(kept[2], {builder.index(order, at)})}, row_sizes);
  });
  const Value prefixes = scan_by_doubling(builder, op, rows, bins);
  const auto entry = [&](Id k) {
    const Id position = select(builder, ends_run(builder, bins, k), builder.index(bins, {k}), builder.i64(-1));
    return joined({position}, leaves(row_at(builder, prefixes, {k}, row_sizes)));
  };
  return like(builder, empty, builder.scatter(n, leaves(empty), entry, true));
}

}  // namespace

Value scatter(Builder& builder, const Value& destination, const Value& indices, const Value& values) {
  return scatter_into(builder, destination, indices, values, false);
}

Value scatter_unique(Builder& builder, const Value& destination, const Value& indices, const Value& values) {
  return scatter_into(builder, destination, indices, values, true);
}

Value histogram(Builder& builder, const Binary& function, const Seed& neutral, const Value& bins, const Value& indices,
                const Value& values) {
  const Id size = array_size(builder, integer_of(builder, "the number of bins", bins));
  if (!values.is_array()) {
    fail(builder,
         "the values of histogram must be an array, one for each index, but are {}; replicate(n, x) repeats one",
         type_name(builder, values));
  }
  const Positions positions(builder, "histogram", indices, values, size);
  const Operator op(builder, "histogram", function, neutral, values);
  const Ids row_sizes = op.checked_row_sizes();
  const Value empty = repeated(builder, "histogram", {size}, op.neutral());
  if (op.is_elementwise()) {
    const Builder::Body body = entries(builder, positions, values, row_sizes);
    return like(builder, empty, builder.histogram(positions.count(), leaves(empty), body, op.on_scalars()));
  }
  const auto in_turn = [&] { return add_rows_in_turn(builder, op, positions, values, empty); };
  if (!op.keeps_shape()) return in_turn();
  return for_target(builder, in_turn, [&] { return add_sorted_rows(builder, op, positions, values, empty); });
}

}  // namespace weft::ops
