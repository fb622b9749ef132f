// Gathering, and the operations on arrays that are no parallel forms.

#include "cluster/movement.hpp"
#include "cluster/splitter.hpp"
#include "passes/measures.hpp"
#include "passes/shapes.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

constexpr int kDeepestFormula = 3;

/// An element's or a row's place among all the elements of an array with these sizes.
Id flat_position(Builder& builder, const Ids& sizes, const Ids& indices) {
  Id position = builder.i64(0);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    position = add(builder, multiply(builder, position, sizes[axis]), indices[axis]);
  return position;
}

}  // namespace

/// Whether making the array again is quicker than gathering it, as with `iota` and `replicate`.
bool Splitter::is_formula(Id array, int depth) const {
  const Node& form = source[producer_of(source, array)];
  if (form.kind != Kind::Generate || depth == kDeepestFormula || !passes::is_light(source, form.regions[0]))
    return false;
  return std::ranges::all_of(inputs_of(source, form), [&](Id input) {
    return !source[input].type.is_array() || process.is_never_split(part(input).axis) || is_formula(input, depth + 1);
  });
}

Id Splitter::recompute(Id id) {
  if (!source[id].type.is_array() || process.is_never_split(part(id).axis)) return part(id).local;
  std::unordered_map<Id, Id> inputs;
  for (const Id input : inputs_of(source, source[producer_of(source, id)])) inputs.emplace(input, recompute(input));
  LocalCopier copier(
      shared.local_functions, [&](Id input) { return inputs.at(input); }, builder.boolean(false));
  return copier.values_of(producer_of(source, id))[source[id].position];
}

Id Splitter::whole(Id id, const std::string& why) {
  const Part array = part(id);
  if (!source[id].type.is_array() || process.is_never_split(array.axis)) return array.local;
  return process.gather_once(id, source[id].home, [&](Id is_needed) {
    const Ids sizes = joined({array.axis.rows}, row_shape(builder, array.local));
    const auto gather = [&] {
      return Ids{is_formula(id) ? recompute(id)
                                : moved({"gather", "the whole array is needed " + why}, array, builder.i64(0),
                                        {array.axis.rows, builder.boolean(false)}, drop(sizes, 1))};
    };
    const Id whole =
        process.if_else(both(builder, array.axis.is_split, is_needed), gather, [&] { return Ids{array.local}; })[0];
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
      builder.state_shape(whole, static_cast<int>(axis), sizes[axis]);
    return whole;
  });
}

Id Splitter::own_rows(const Part& array, Axis axis) {
  return rows_of(builder, array.local, subtract(builder, process.first(axis), process.first(array.axis)),
                 process.count(axis));
}

/// The elements of a split array from `offset` on, as an array that is laid out as `axis`.
Id Splitter::moved(const Purpose& purpose, const Part& array, Id offset, Axis axis, const Ids& row_sizes) {
  const Ids numbers{axis.rows, axis.is_split,   passes::product_of(builder, row_sizes),
                    offset,    array.axis.rows, row_elements(builder, array.local)};
  const auto move = [](Line& line, const Passed& passed) {
    const auto elements = [&](Layout layout, std::int64_t row, std::int64_t start) {
      return [=, &line](int rank) {
        const Rows rows = layout.held_by(rank, line.size());
        return Rows{start + rows.begin * row, start + rows.end * row};
      };
    };
    move_rows(line, passed.inputs[0].in_rows_of(1), elements({passed.numbers[4], true}, passed.numbers[5], 0),
              passed.outputs[0].in_rows_of(1), elements(passed.layout(0), passed.numbers[2], passed.numbers[3]));
  };
  const Process::Output output{builder.type(array.local).element, joined({process.count(axis)}, row_sizes)};
  return process.step(purpose, numbers, {array.local}, {output}, move)[0];
}

Part Splitter::element(const Node& node) {
  const Part array = part(node.operands[0]);
  const Ids indices = mapped(drop(node.operands, 1), [&](Id index) { return scalar(index); });
  const auto from_holder = [&] {
    const Id position = flat_position(builder, builder.shape(array.local), indices);
    const Id one = moved({"rows", "every process needs one element"}, array, position,
                         {builder.i64(1), builder.boolean(false)}, {});
    return process.elements_of(one, 1);
  };
  return {
      process.if_else(array.axis.is_split, from_holder, [&] { return Ids{builder.index(array.local, indices)}; })[0]};
}

Part Splitter::view(const Node& node) {
  const Part array = part(node.operands[0]);
  const Id offset = scalar(node.operands[1]);
  const Ids sizes = mapped(drop(node.operands, 2), [&](Id size) { return scalar(size); });
  const Id elements = passes::product_of(builder, sizes);
  const auto divides_evenly = [&](Id rows) {
    return is_zero(builder, builder.scalar(ScalarOp::Rem, {rows, builder.i64(process.processes())}));
  };
  const Id covers_all =
      is_equal(builder, elements, multiply(builder, array.axis.rows, row_elements(builder, array.local)));
  const Id keeps_blocks = both(builder, both(builder, covers_all, is_zero(builder, offset)),
                               either(builder, is_equal(builder, sizes[0], array.axis.rows),
                                      both(builder, divides_evenly(sizes[0]), divides_evenly(array.axis.rows))));
  const Axis axis{sizes[0], both(builder, array.axis.is_split,
                                 either(builder, keeps_blocks, shared.threshold.is_reached_by(elements)))};
  const Ids own_sizes = joined({process.count(axis)}, drop(sizes, 1));
  const Ids local = process.if_else(
      both(builder, array.axis.is_split, negation(builder, keeps_blocks)),
      [&] {
        return Ids{moved({"rebalance", "a row or a new shape has other blocks than its array"}, array, offset, axis,
                         drop(sizes, 1))};
      },
      [&] { return Ids{builder.view(array.local, offset, own_sizes)}; });
  return {local[0], axis};
}

Part Splitter::update(const Node& node) {
  const Part array = part(node.operands[0]);
  const Id value = whole(node.operands.back(), "to become one row of another");
  Ids indices = mapped(drop(take(node.operands, node.operands.size() - 1), 1), [&](Id index) { return scalar(index); });
  if (process.is_never_split(array.axis)) return {builder.update(array.local, indices, value), array.axis};
  indices[0] = subtract(builder, indices[0], process.first(array.axis));
  const Ids local = builder.if_else(
      builder.scalar(ScalarOp::InBounds, {indices[0], process.count(array.axis)}),
      [&] { return Ids{builder.update(array.local, indices, value)}; }, [&] { return Ids{array.local}; });
  return {local[0], array.axis};
}

/// Each process sorts its block, deals the pieces to the blocks that they belong in, and sorts what it gets.
Part Splitter::sort(const Node& node) {
  const Part keys = part(node.operands[0]);
  const Id count = process.count(keys.axis);
  const auto permuted = [&](Id vector, Id order) {
    return builder.generate(count, [&](Id k) { return Ids{builder.index(vector, {builder.index(order, {k})})}; })[0];
  };
  const auto deal = [](Line& line, const Passed& passed) {
    const auto table = [](const Passed::Array& vector) { return vector.in_rows_of(1); };
    deal_sorted(line, passed.inputs[0].element, passed.numbers[0], mapped(passed.inputs, table),
                mapped(passed.outputs, table));
  };
  const Id sorted = builder.sort(keys.local, node.gives_order);
  const auto across_processes = [&] {
    Ids entries{sorted};
    if (node.gives_order) {
      const Ids positions = builder.generate(
          count, [&](Id k) { return Ids{add(builder, process.first(keys.axis), builder.index(sorted, {k}))}; });
      entries = {permuted(keys.local, sorted), positions[0]};
    }
    const Ids runs =
        process.step({"sort", "each key goes to the process that holds its place"}, {keys.axis.rows}, entries,
                     mapped(entries, [&](Id vector) { return rows_like(builder, vector, count); }), deal);
    const Id merged = builder.sort(runs[0], node.gives_order);
    return Ids{node.gives_order ? permuted(runs[1], merged) : merged};
  };
  return {process.if_else(keys.axis.is_split, across_processes, [&] { return Ids{sorted}; })[0], keys.axis};
}

}  // namespace weft::cluster
