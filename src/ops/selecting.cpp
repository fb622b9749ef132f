// Operations whose results have lengths that only running them can tell.

#include "ir/walk.hpp"
#include "ops/arrays.hpp"
#include "ops/collectives.hpp"
#include "ops/combining.hpp"
#include "ops/control.hpp"
#include "ops/optional_piece.hpp"
#include "ops/remeasure.hpp"
#include "ops/size_limit.hpp"

namespace weft::ops {
namespace {

/// The elements that pass and, with two groups, those that fail. Rows are picked by their positions.
Values split(Builder& builder, std::string_view operation, const Unary& predicate, const Value& array, int groups) {
  const Id n = length_of(builder, operation, array);
  const bool has_rows = array.rank > 1;
  const std::size_t width = has_rows ? 1 : leaves(array).size();
  const Ids kept = builder.compact(n, std::vector(groups, static_cast<int>(width)), [&](Id i) {
    const Value element = element_at(builder, array, {i});
    const Id passes = holds_for(builder, operation, predicate, element);
    const Ids payload = has_rows ? Ids{i} : leaves(element);
    Ids entries = joined({passes}, payload);
    if (groups == 2) append(entries, joined({negation(builder, passes)}, payload));
    return entries;
  });
  Values results;
  for (int group = 0; group < groups; ++group) {
    const Ids vectors = take(drop(kept, group * (1 + width) + 1), width);
    results.push_back(has_rows ? permuted(builder, array, vectors[0]) : like(builder, array, vectors));
  }
  return results;
}

/// Whether the region can lead back into a function that is still being defined.
bool recurses(const ir::Module& module, ir::RegionId region) {
  std::vector<bool> seen(module.functions.size());
  std::vector<ir::RegionId> pending{region};
  while (!pending.empty()) {
    const ir::RegionId next = pending.back();
    pending.pop_back();
    if (next == ir::RegionId::None) return true;
    ir::for_each_node(module, next, [&](Id id) {
      if (module[id].kind != ir::Kind::Call || seen[slot(module[id].callee)]) return;
      seen[slot(module[id].callee)] = true;
      pending.push_back(module[module[id].callee].body);
    });
  }
  return false;
}

/// Joins by divide and conquer, which makes each piece once but copies it log n times.
Value join_by_halves(Builder& builder, Id n, const ValueType& type, const std::function<Value(Id)>& piece) {
  const ValueType size = ValueType::of(ScalarType::I64);
  const Recursive join = declare_function(builder, "flat_map", {size, size}, type);
  const auto join_run = [&](Id first, Id length) { return call(builder, join, {Value::of(first), Value::of(length)}); };
  define_function(builder, join, [&](const Values& run) {
    const Id first = run[0].leaf;
    const Id length = run[1].leaf;
    const auto halves = [&] {
      const Id half = builder.scalar(ScalarOp::Shr, {length, builder.i64(1)});
      return concat(builder,
                    {join_run(first, half), join_run(add(builder, first, half), subtract(builder, length, half))});
    };
    return if_else(
        builder, Value::of(is_equal(builder, length, builder.i64(1))), [&] { return piece(first); }, halves);
  });
  return if_else(
      builder, Value::of(is_zero(builder, n)), [&] { return empty_array(builder, type); },
      [&] { return join_run(builder.i64(0), n); });
}

Value join_in_place(Builder& builder, Id lengths, const ValueType& type, const Ids& row_sizes,
                    const std::function<Value(Id)>& piece) {
  const Ids sizes = joined({limited_size(builder, checked_total(builder, "flat_map", lengths))}, row_sizes);
  const Id offsets = offsets_of(builder, lengths);
  const auto scalars_in = [&](Id rows) {
    for (const Id size : row_sizes) rows = multiply(builder, rows, size);
    return rows;
  };
  const Ids vectors = builder.expand(builder.size(lengths, 0), element_count(builder, "flat_map", sizes), [&](Id i) {
    const Value rows = conform(builder, "the result of the function of flat_map", piece(i), type);
    const Value flat = viewed(builder, rows, {scalars_in(size(builder, rows, 0))});
    return joined({scalars_in(builder.index(offsets, {i}))}, leaves(flat));
  });
  return viewed(builder, assemble(with_rank(type, 1), vectors), sizes);
}

}  // namespace

Value filter(Builder& builder, const Unary& predicate, const Value& array) {
  return split(builder, "filter", predicate, array, 1).front();
}

Value partition(Builder& builder, const Unary& predicate, const Value& array) {
  return Value::tuple(split(builder, "partition", predicate, array, 2));
}

Value flat_map(Builder& builder, const Unary& function, const Value& array) {
  const Id n = length_of(builder, "flat_map", array);
  const auto piece = [&](Id i) {
    Value result = call_back(builder, function, element_at(builder, array, {i}));
    if (!result.is_array()) {
      fail(builder, "the function of flat_map must give an array, but gives {}", type_name(builder, result));
    }
    return result;
  };
  ValueType type;
  Ids sizes;
  Value measured;
  const ir::RegionId measure = builder.region(Builder::Flow::Loop, {ir::Type{}}, [&](const Ids& at) {
    measured = piece(at[0]);
    type = type_of(builder, measured);
    sizes = extents(builder, measured);
    return Ids{sizes[0]};
  });

  if (sizes.size() == 1 && !recurses(builder.module(), measure)) {
    if (const auto kept = join_optional_pieces(builder, n, measure, leaves(measured))) return assemble(type, *kept);
  }
  // Measuring makes each piece twice, which under recursion would double the work at every level.
  const Ids row_sizes = drop(sizes, 1);
  const bool rows_vary = !std::all_of(row_sizes.begin(), row_sizes.end(), [&](Id id) { return builder.in_scope(id); });
  if (rows_vary || recurses(builder.module(), measure)) return join_by_halves(builder, n, type, piece);
  Remeasure twice(builder, measure);
  const Id lengths = twice.measure(n);
  const auto same_piece = [&](Id i) {
    Value result = twice.keeps_floats() ? assemble(type, twice.repeat(i, leaves(measured))) : piece(i);
    if (twice.depends_on_floats()) {
      builder.require(is_equal(builder, size(builder, result, 0), builder.index(lengths, {i})),
                      "the length of a piece of flat_map depends on how floats round; map those floats first", {});
    }
    return result;
  };
  // With no pieces, nothing has checked the sizes of their rows.
  const auto as_size = [&](Id size) { return larger(builder, size, builder.i64(0)); };
  return join_in_place(builder, lengths, type, mapped(row_sizes, as_size), same_piece);
}

}  // namespace weft::ops
