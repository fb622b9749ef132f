// Which device a step needs, and what its plans share.

#include "gpu/step.hpp"

#include "gpu/radix_sort.hpp"
#include "ir/separable.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::gpu {

std::optional<std::string> obstacle_in(const ir::Module& module, const ir::Node& node) {
  const auto holds = [&](ir::Kind kind) {
    return ir::holds_within(module, node, [&](const ir::Node& inner) { return inner.kind == kind; });
  };
  if (holds(ir::Kind::Call)) return "it recurses, and a device kernel has no stack";
  if (holds(ir::Kind::Trace)) return "it traces, and only the host can print";
  if (node.kind != ir::Kind::Groups && holds(ir::Kind::Groups))
    return "it launches a work-group kernel for each element";
  if (node.kind == ir::Kind::Accumulate && node.regions.size() == 2 && !ir::is_separable(module, node.regions[1])) {
    return "its operator cannot be applied atomically";
  }
  return std::nullopt;
}

Step::Step(const ir::Module& module, Writer& out, const ir::Node& node, const std::function<Lowered(ir::Id)>& lookup,
           Options options)
    : Lowering(module, out),
      node_(node),
      // A dry run needs a stand-in for the size of a group.
      target_{out,     Id::None, out.fresh(ScalarType::I64), static_cast<int>(out.program().steps.size()),
              options, node.site},
      staying_{out.f64(0), out.f64(0)},
      per_index_(staying_),
      streaming_(staying_) {
  out.program().steps.emplace_back();
  for (const ir::Id input : ir::inputs_of(module, node)) lend(input, lookup(input));
  if (streams()) streamed_ = streamed_inputs();
}

Id Step::place() {
  count_inputs();
  count_results();
  std::int64_t halo = 0;
  for (const Streamed& input : streamed_) halo = std::max(halo, input.after - input.before);
  // Two pieces of one index each must fit.
  const auto rows = [&](Id bytes, std::int64_t count) { return out.times(bytes, out.f64(static_cast<double>(count))); };
  staying_.total = out.plus(staying_.total, rows(per_index_.total, 2 * halo));
  const Ids needs{out.plus(staying_.total, rows(per_index_.total, 2)),
                  out.max(staying_.largest, rows(per_index_.largest, halo + 1)),
                  out.plus(staying_.total, streaming_.total)};
  target_.device = out.add({.kind = Kind::Place, .operands = needs, .callee = target_.step}, {{ScalarType::I64}})[0];
  return out.at_most(out.i64(0), target_.device);
}

/// A kernel is given all of the storage that an array lies in, unless it gets a window.
void Step::count_inputs() {
  for (const ir::Id input : ir::inputs_of(module, node_)) {
    const Lowered array = value(input);
    if (!array.is_array()) continue;
    const bool is_streamed =
        std::any_of(streamed_.begin(), streamed_.end(), [&](const Streamed& each) { return each.array == input; });
    count_array(is_streamed ? streaming_ : staying_, out.type(array.id),
                out.add({Kind::Extent, {array.id}}, {{ScalarType::I64}}));
    if (is_streamed) count_array(per_index_, out.type(array.id), drop(array.sizes, 1));
    if (is_loop()) count_array(staying_, out.type(array.id), joined({out.i64(2)}, array.sizes));
  }
}

/// With the working arrays that go with them.
void Step::count_results() {
  if (is_loop() || node_.kind == ir::Kind::Groups) return;
  if (node_.kind == ir::Kind::Sort) {
    const Lowered keys = value(node_.operands[0]);
    for (const ScalarType type : sorting_arrays(out.type(keys.id), node_.gives_order))
      count_array(staying_, type, keys.sizes);
    return;
  }
  const Id count = scalar(node_.operands[0]);
  if (node_.kind == ir::Kind::Accumulate) {
    // One private copy of the bins, at least.
    for (const ir::Id bins : node_.regions.size() == 2 ? drop(node_.operands, 1) : ir::Ids()) {
      count_array(staying_, module[bins].type.element, value(bins).sizes);
    }
    if (node_.regions.size() == 2 || node_.unique) return;
    count_array(staying_, ScalarType::I64, {count});
    count_array(staying_, ScalarType::U32, {value(node_.operands[1]).sizes[0]});
    return;
  }
  for (const auto& [result, sizes] : output_shapes(node_)) {
    count_array(streams() ? streaming_ : staying_, module[result].type.element, sizes);
    if (streams()) count_array(per_index_, module[result].type.element, drop(sizes, 1));
  }
  if (node_.kind != ir::Kind::Compact) return;
  for (const ir::Id noted : noted_for_compact()) count_array(staying_, module[noted].type.element, {count});
}

void Step::count_array(Demand& demand, ScalarType element, const Ids& sizes) {
  const Id bytes = out.times(out.cast(ScalarType::F64, out.product(sizes)), out.f64(byte_size(element)));
  demand = {out.plus(demand.total, bytes), out.max(demand.largest, bytes)};
}

Lowereds Step::plan(const Lowereds& destinations) {
  target_.group_size =
      out.add({.kind = Kind::GroupSize, .operands = {target_.device}, .callee = target_.step}, {{ScalarType::I64}})[0];
  switch (node_.kind) {
    case ir::Kind::Sort: return {plan_sort()};
    case ir::Kind::For:
    case ir::Kind::While: return plan_loop();
    case ir::Kind::Scan: return plan_scan();
    case ir::Kind::Compact: return plan_compact();
    case ir::Kind::Expand: return plan_expand();
    case ir::Kind::Accumulate: plan_accumulate(destinations); return destinations;
    case ir::Kind::Groups: plan_groups(destinations); return destinations;
    default: return plan_map();
  }
}

Sharing Step::sharing() {
  Id largest = out.i64(0);
  for (const ir::Id input : ir::inputs_of(module, node_)) {
    if (value(input).is_array()) largest = out.max(largest, out.product(value(input).sizes));
  }
  return {node_.kind == ir::Kind::Expand ? scalar(node_.operands[1]) : largest};
}

Id Step::longest_piece(Id indices, Id staying_bytes, Id bytes_each, Id largest_each) {
  const Ids limits{target_.device, indices, staying_bytes, bytes_each, largest_each};
  return out.max(out.add({Kind::PieceLength, limits}, {{ScalarType::I64}})[0], out.i64(1));
}

Id Step::most_partials(Id count, Id bytes_each) {
  // Enough to fill a GPU, and few enough for one group to combine.
  constexpr int kMostPartials = 1024;
  // They take so small a share of the device that they fit the margin which Place leaves.
  constexpr double kShare = 32;
  const Id counted = out.times(bytes_each, out.f64(kShare));
  return longest_piece(out.min(count, out.i64(kMostPartials)), out.f64(0), counted, bytes_each);
}

Id Step::most_partials(Id count, const Ids& values) {
  int bytes = 1;
  for (const Id value : values) bytes += byte_size(out.type(value));
  return most_partials(count, out.f64(bytes));
}

Lowereds Step::arrays_like(const Ids& values, Id count) {
  return mapped(values, [&](Id like) { return allocate(out.type(like), {count}, node_.site); });
}

Ids Step::elements_at(const Lowereds& arrays, Id index) {
  return mapped(arrays, [&](const Lowered& array) { return load(array, {index}); });
}

void Step::set_elements(const Lowereds& arrays, Id index, const Ids& values) {
  for (std::size_t k = 0; k < arrays.size(); ++k) write(row(arrays[k], {index}), {values[k]});
}

void Step::release(const Lowereds& arrays) {
  for (const Lowered& array : arrays) out.release(array.id);
}

}  // namespace weft::gpu
