// The parallel forms: each runs on a process's own indices, and then what crosses blocks is put right.

#include <numeric>

#include "cluster/local_form.hpp"
#include "cluster/movement.hpp"
#include "passes/shapes.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

/// The inputs have one element each. Each output gets that of every process.
void share_totals(Line& line, const Passed& passed) {
  Bytes own;
  for (const Passed::Array& total : passed.inputs) append_bytes(own, total.in_rows_of(1).row(0));
  const Bytes all = line.all_gather(own);
  const std::byte* next = all.data();
  for (int rank = 0; rank < line.size(); ++rank) {
    for (const Passed::Array& totals : passed.outputs) {
      const std::span<std::byte> place = totals.in_rows_of(1).row(rank);
      copy_bytes({next, place.size()}, place);
      next += place.size();
    }
  }
}

/// From each process's count, where the elements of each start, and then their total.
void starts_from_counts(Line& line, const Passed& passed) {
  const Numbers counts = joined({0}, line.all_gather(passed.numbers));
  std::partial_sum(counts.begin(), counts.end(), passed.outputs[0].numbers().begin());
}

/// The same from each process's start, which is negative if it has nothing, and the total.
void complete_starts(Line& line, const Passed& passed) {
  Numbers starts = joined(line.all_gather(take(passed.numbers, 1)), {passed.numbers[1]});
  for (int rank = line.size() - 1; rank >= 0; --rank) starts[rank] = starts[rank] < 0 ? starts[rank + 1] : starts[rank];
  std::ranges::copy(starts, passed.outputs[0].numbers().begin());
}

/// The tables of some arrays, whose rows have the lengths at the end of the numbers.
std::vector<Table> tables_of(const std::vector<Passed::Array>& arrays, const Passed& passed) {
  auto length = passed.numbers.end() - std::ssize(arrays);
  return mapped(arrays, [&](const Passed::Array& array) { return array.in_rows_of(*length++); });
}

Parts laid_out(const Ids& arrays, Axis axis) {
  return mapped(arrays, [&](Id array) { return Part{array, axis}; });
}

}  // namespace

Parts Splitter::form(const Node& node) {
  LocalForm local(*this, node);
  switch (node.kind) {
    case Kind::Scan: return scan(local);
    case Kind::Compact: return compact(local);
    case Kind::Expand: return expand_pieces(local);
    case Kind::Accumulate: return node.regions.size() == 1 ? scatter(local) : histogram(local);
    default: return map_and_reduce(local);
  }
}

Parts Splitter::map_and_reduce(LocalForm& form) {
  const Node& node = form.node;
  std::vector<RegionId> regions{form.body()};
  if (node.kind == Kind::Reduce) regions.push_back(form.combiner());
  const Ids operands = joined({form.count}, mapped(drop(node.operands, 1), [&](Id id) { return scalar(id); }));
  const Ids results = builder.add_form(node, operands, std::move(regions));
  const Parts arrays = laid_out(drop(results, node.accumulators), form.axis);
  if (node.kind != Kind::Reduce) return arrays;
  const Ids own = take(results, node.accumulators);
  const auto of_all = [&] {
    return combine_totals(form, {"reduce", "the totals of the blocks are combined"}, own,
                          builder.i64(process.processes()));
  };
  return joined(laid_out(process.if_else(form.axis.is_split, of_all, [&] { return own; }), {}), arrays);
}

/// The totals of the first `processes`, combined in their order.
Ids Splitter::combine_totals(LocalForm& form, const Purpose& purpose, const Ids& own, Id processes) {
  const Ids lists = mapped(own, [&](Id total) { return builder.literal({total}); });
  const Ids all = process.step(
      purpose, {}, lists,
      mapped(lists, [&](Id list) { return rows_like(builder, list, builder.i64(process.processes())); }), share_totals);
  const Ids neutrals = mapped(take(drop(form.node.operands, 1), own.size()), [&](Id id) { return scalar(id); });
  return builder.for_loop(processes, neutrals, [&](Id rank, const Ids& so_far) {
    return form.combine(so_far, mapped(all, [&](Id totals) { return builder.index(totals, {rank}); }));
  });
}

/// A first pass finds the total of each block, and so what comes before the next.
Parts Splitter::scan(LocalForm& form) {
  const Node& node = form.node;
  const Ids neutrals = mapped(drop(node.operands, 1), [&](Id id) { return scalar(id); });
  const auto of_earlier_blocks = [&] {
    const Ids own = builder.reduce(
        form.count, neutrals, [&](Id index) { return form.silently_at(index); },
        [&](const Ids& left, const Ids& right) { return form.combine(left, right); }, node.commutative);
    return combine_totals(form, {"scan", "each block needs the total of those before it"}, own, process.rank());
  };
  const Ids carried = process.if_else(form.axis.is_split, of_earlier_blocks, [&] { return neutrals; });
  const auto types = mapped(source[node.regions[2]].params, [&](Id id) { return source[id].type; });
  const RegionId finish = builder.region(Builder::Flow::Loop, types, [&](const Ids& params) {
    const Ids prefixes = drop(params, 1);
    return form.at(node.regions[2], params[0],
                   process.is_never_split(form.axis) ? prefixes : form.combine(carried, prefixes));
  });
  return laid_out(builder.add_form(node, joined({form.count}, neutrals), {form.body(), form.combiner(), finish}),
                  form.axis);
}

/// Vectors in even blocks, from ones of which the processes have any lengths. `starts` says where each process's begin.
Parts Splitter::rebalanced(const Purpose& purpose, Axis form, Id total, const Ids& vectors, Id starts) {
  const Axis axis{total, both(builder, form.is_split, shared.threshold.is_reached_by(total))};
  const Id count = process.count(axis);
  const auto move = [](Line& line, const Passed& passed) {
    const std::span<const std::int64_t> starts = passed.inputs.back().numbers();
    for (std::size_t k = 0; k < passed.outputs.size(); ++k) {
      move_rows(
          line, passed.inputs[k].in_rows_of(1),
          [&](int rank) {
            return Rows{starts[rank], starts[rank + 1]};
          },
          passed.outputs[k].in_rows_of(1), [&](int rank) { return passed.layout(0).held_by(rank, line.size()); });
    }
  };
  const auto in_blocks = [&] {
    return process.step(purpose, {axis.rows, axis.is_split}, joined(vectors, {starts}),
                        mapped(vectors, [&](Id vector) { return rows_like(builder, vector, count); }), move);
  };
  return laid_out(vectors.empty() ? vectors : process.if_else(form.is_split, in_blocks, [&] { return vectors; }), axis);
}

/// A vector with an entry for each process and one more: from `find` if the form is split, and else zeros and the last
/// of `numbers`.
Id Splitter::starts_of(Purpose purpose, Axis form, const Ids& numbers, const Process::Callback& find) {
  purpose.only_prepares = true;
  const Process::Output starts{ScalarType::I64, {builder.i64(process.processes() + 1)}};
  return process.if_else(
      form.is_split, [&] { return process.step(purpose, numbers, {}, {starts}, find); },
      [&] { return Ids{builder.literal(joined(Ids(process.processes(), builder.i64(0)), {numbers.back()}))}; })[0];
}

Parts Splitter::compact(LocalForm& form) {
  const Purpose purpose{"filter", "what is kept moves into even blocks"};
  Ids local = builder.add_form(form.node, {form.count}, {form.body()});
  Parts results;
  for (const int vectors : form.node.groups) {
    const Id starts = starts_of(purpose, form.axis, {local[0]}, starts_from_counts);
    const Id total = larger(builder, builder.index(starts, {builder.i64(process.processes())}), builder.i64(0));
    results.push_back({total});
    append(results, rebalanced(purpose, form.axis, total, take(drop(local, 1), vectors), starts));
    local = drop(local, 1 + vectors);
  }
  return results;
}

Parts Splitter::expand_pieces(LocalForm& form) {
  const Node& node = form.node;
  const Purpose purpose{"rebalance", "the pieces of flat_map move into even blocks"};
  const Id total = scalar(node.operands[1]);
  const Id zero = builder.i64(0);
  const Id has_pieces = both(builder, form.axis.is_split, is_less(builder, zero, form.count));
  const Id first_offset = choose(
      builder, has_pieces, [&] { return form.silently_at(zero)[0]; }, [&] { return builder.i64(-1); });
  const Id starts = starts_of(purpose, form.axis, {first_offset, total}, complete_starts);
  const Id place = select(builder, form.axis.is_split, process.rank(), builder.i64(process.processes() - 1));
  const Id start = builder.index(starts, {place});
  const Id length = subtract(builder, builder.index(starts, {offset_by(builder, place, 1)}), start);
  const Ids vectors = builder.expand(form.count, length, [&](Id index) {
    Ids pieces = form.at(node.regions[0], index);
    pieces[0] = subtract(builder, pieces[0], start);
    return pieces;
  });
  return rebalanced(purpose, form.axis, total, vectors, starts);
}

/// Each process fills bins of its own. Those that a process is to hold are then merged there, in process order.
Parts Splitter::histogram(LocalForm& form) {
  const Node& node = form.node;
  const Ids bins = mapped(drop(node.operands, 1), [&](Id id) { return whole(id, "as the first bins of a histogram"); });
  const Ids own = builder.add_form(node, joined({form.count}, bins), {form.body(), form.combiner()});
  const Id rows = part(node.operands[1]).axis.rows;
  const Id row = row_elements(builder, own[0]);
  const Axis axis{rows,
                  both(builder, form.axis.is_split, shared.threshold.is_reached_by(multiply(builder, rows, row)))};
  const Id count = process.count(axis);
  const Id elements = multiply(builder, count, row);
  const auto collect = [](Line& line, const Passed& passed) {
    for (std::size_t k = 0; k < passed.inputs.size(); ++k) {
      collect_parts(line, passed.inputs[k].in_rows_of(passed.numbers[2]), passed.layout(0),
                    passed.outputs[k].in_rows_of(passed.numbers[2]));
    }
  };
  const auto merged = [&] {
    const auto copies_like = [&](Id array) {
      return Process::Output{builder.type(array).element, {builder.i64(process.processes()), elements}};
    };
    const Ids copies = process.step({"histogram", "the bins of all processes are merged"}, {rows, axis.is_split, row},
                                    own, mapped(own, copies_like), collect);
    const Ids vectors = builder.generate(elements, [&](Id element) {
      const auto of_process = [&](Id rank) {
        return mapped(copies, [&](Id all) { return builder.index(all, {rank, element}); });
      };
      return builder.for_loop(
          builder.i64(process.processes() - 1), of_process(builder.i64(0)),
          [&](Id rank, const Ids& so_far) { return form.combine(so_far, of_process(offset_by(builder, rank, 1))); });
    });
    return passes::in_shapes(builder, vectors,
                             mapped(own, [&](Id array) { return rows_like(builder, array, count).sizes; }));
  };
  return laid_out(process.if_else(form.axis.is_split, merged, [&] { return own; }), axis);
}

/// Entries go to the process that holds their position, and arrive in their order, so the last one still wins.
Parts Splitter::scatter(LocalForm& form) {
  const Node& node = form.node;
  const Parts destinations = parts(drop(node.operands, 1));
  Axis axis{destinations[0].axis.rows, form.axis.is_split};
  for (const Part& destination : destinations)
    axis.is_split = either(builder, axis.is_split, destination.axis.is_split);
  const Ids blocks = mapped(destinations, [&](const Part& destination) { return own_rows(destination, axis); });
  const auto apply = [&](Id count, const Builder::Body& entry) {
    const auto own_entry = [&](Id index) {
      Ids values = entry(index);
      if (process.is_never_split(axis)) return values;
      const Id place = subtract(builder, values[0], process.first(axis));
      values[0] =
          select(builder, builder.scalar(ScalarOp::InBounds, {place, process.count(axis)}), place, builder.i64(-1));
      return values;
    };
    return builder.scatter(count, blocks, own_entry, node.unique);
  };
  const auto count_incoming = [](Line& line, const Passed& passed) {
    const Numbers counts = count_entries(line, passed.inputs[0].numbers(), passed.numbers[0]);
    std::ranges::copy(counts, passed.outputs[0].numbers().begin());
    passed.outputs[1].numbers()[0] = std::reduce(counts.begin(), counts.end());
  };
  const auto route = [](Line& line, const Passed& passed) {
    const std::span<const std::int64_t> incoming = passed.inputs[0].numbers();
    route_entries(line, passed.inputs[1].numbers(), passed.numbers[0], {incoming.begin(), incoming.end()},
                  tables_of(drop(passed.inputs, 1), passed), tables_of(passed.outputs, passed));
  };
  const auto routed = [&] {
    Purpose purpose{"scatter", "each value goes to the process that holds its position", true};
    const Ids entries = builder.add_form({.kind = Kind::Generate},
                                         joined({form.count}, passes::row_sizes_of(builder, blocks)), {form.body()});
    const Ids counts = process.step(
        purpose, {axis.rows}, {entries[0]},
        {{ScalarType::I64, {builder.i64(process.processes())}}, {ScalarType::I64, {builder.i64(1)}}}, count_incoming);
    const Id total = process.elements_of(counts[1], 1)[0];
    purpose.only_prepares = false;
    const Ids lengths = mapped(entries, [&](Id array) { return row_elements(builder, array); });
    const Ids arrived =
        process.step(purpose, joined({axis.rows}, lengths), joined({counts[0]}, entries),
                     mapped(entries, [&](Id array) { return rows_like(builder, array, total); }), route);
    return apply(total,
                 [&](Id k) { return mapped(arrived, [&](Id array) { return passes::row_of(builder, array, k); }); });
  };
  const auto repeated = [&] { return apply(form.count, [&](Id index) { return form.at(node.regions[0], index); }); };
  return laid_out(process.if_else(form.axis.is_split, routed, repeated), axis);
}

}  // namespace weft::cluster
