// Branches, loops and calls.

#include <algorithm>

#include "ir/walk.hpp"
#include "nest/in_place.hpp"
#include "nest/lowering.hpp"
#include "support/lists.hpp"

namespace weft::nest {

namespace {

// Recursion without end that computes an array at each level would take hours to fill the stack.
constexpr std::int64_t kMostLoad = std::int64_t{1} << 33;
constexpr std::int64_t kMostLoadOfCall = 1 << 20;

bool has_array(const Lowereds& values) { return std::ranges::any_of(values, &Lowered::is_array); }

bool is_newly_computed(const ir::Module& module, ir::Id array) {
  const ir::Node& node = module[array];
  if (node.kind != ir::Kind::Result) return node.kind == ir::Kind::Sort;
  const ir::Node& form = module[node.operands[0]];
  return form.is_parallel() && form.kind != ir::Kind::Accumulate;
}

/// A loop's state, with the parts of it that change from trip to trip held in variables.
class LoopState {
 public:
  LoopState(Writer& out, Lowereds first) : out_(out), values_(std::move(first)) {}

  void vary_value(std::size_t state, bool dies_with_loop) { vary({state, kValue}, dies_with_loop); }
  void vary_offset(std::size_t state) { vary({state, kOffset}, false); }
  void vary_size(std::size_t state, int axis) { vary({state, axis}, false); }

  Lowereds read() {
    Lowereds values = values_;
    for (const auto& [part, variable] : variables_) at(values, part) = out_.read(variable);
    return values;
  }

  void assign(Lowereds values) {
    for (const auto& [part, variable] : variables_) out_.assign(variable, at(values, part));
  }

  /// Undoes a read, which moved the storage out of its variables.
  void put_back(Lowereds values) {
    for (const auto& [part, variable] : variables_) {
      if (out_.program()[variable].is_storage) out_.assign(variable, at(values, part));
    }
  }

 private:
  static constexpr int kValue = -1;
  static constexpr int kOffset = -2;
  using Part = std::pair<std::size_t, int>;

  static Id& at(Lowereds& values, Part part) {
    Lowered& value = values[part.first];
    return part.second == kValue ? value.id : part.second == kOffset ? value.offset : value.sizes[part.second];
  }

  void vary(Part part, bool dies_with_loop) {
    variables_.emplace_back(part, out_.declare(at(values_, part), dies_with_loop));
  }

  Writer& out_;
  Lowereds values_;
  std::vector<std::pair<Part, Id>> variables_;
};

}  // namespace

void Lowering::lower_if(const ir::Node& node) {
  ir::Ids handed;
  for (const ir::Id input : ir::inputs_of(module, node)) {
    if (dies_here(input)) handed.push_back(input);
  }
  for (const ir::Id id : handed) frames_.back().owned.erase(id);
  const auto branch = [&](int which) { return [&, which] { return expand_owning(node.regions[which], {}, handed); }; };
  define(node.results, choose(scalar(node.operands[0]), branch(0), branch(1)));
}

/// Which states are arrays of one shape that each trip makes anew. None, if another state could refer to such an array.
std::vector<bool> Lowering::copied_back(const ir::Node& loop, const std::vector<bool>& in_place) const {
  std::vector<bool> none(in_place.size());
  std::vector<bool> copied = none;
  const ir::Region& body = module[loop.regions.back()];
  // A work-item keeps only fixed storage past a barrier.
  const bool wanted = copies_state_back() || !group_memory_.empty();
  for (std::size_t k = 0; k < in_place.size() && wanted; ++k) {
    const ir::Node& param = module[body.params[body.params.size() - in_place.size() + k]];
    if (!param.type.is_array() || in_place[k]) continue;
    const ir::Node& maker = module[ir::producer_of(module, body.results[k])];
    const bool is_new = (maker.is_parallel() && maker.kind != ir::Kind::Accumulate) || maker.kind == ir::Kind::Literal;
    if (!is_new || contains(param.shape, ir::Id::None)) return none;
    copied[k] = true;
  }
  return copied;
}

Lowereds Lowering::lower_loop(const ir::Node& loop) {
  const std::size_t first = loop.kind == ir::Kind::For ? 1 : 0;
  const ir::RegionId body = loop.regions.back();
  std::vector<bool> in_place;
  for (const ir::Id operand : drop(loop.operands, first)) {
    // A plan loses nothing by counting references as it runs, and its kernels hand storage back under new names.
    in_place.push_back(writes_kernel() && module[operand].type.is_array() &&
                       stays_in_place(module, loop, in_place.size()));
  }
  const std::vector<bool> copied = copied_back(loop, in_place);
  Lowereds start;
  for (std::size_t k = 0; k < in_place.size(); ++k) {
    const bool is_written = copied[k] || (in_place[k] && module[body].results[k] != module[body].params[first + k]);
    start.push_back(is_written ? take_writable(loop.operands[first + k]) : take(loop.operands[first + k]));
  }

  LoopState state(out, start);
  for (std::size_t k = 0; k < start.size(); ++k) {
    if (in_place[k] || copied[k]) continue;
    state.vary_value(k, !is_read_later(loop.results[k]));
    if (!start[k].is_array()) continue;
    state.vary_offset(k);
    for (int axis = 0; axis < module[loop.results[k]].type.rank; ++axis) {
      if (module[module[body].params[first + k]].shape[axis] == ir::Id::None) state.vary_size(k, axis);
    }
  }
  const auto trip = [&](const Lowereds& counter) {
    Lowereds current = state.read();
    for (std::size_t k = 0; k < start.size(); ++k) {
      if (copied[k]) current[k].id = out.retain(current[k].id);
    }
    const Lowereds next = expand_owning(body, joined(counter, current));
    for (std::size_t k = 0; k < start.size(); ++k) {
      if (copied[k]) {
        write(start[k], next[k]);
        out.release(next[k].id);
      }
      if (in_place[k] && next[k].id != start[k].id) internal_fault("a loop's state was to stay in place, and moved");
    }
    state.assign(next);
  };

  if (loop.kind == ir::Kind::For) {
    out.for_loop(out.i64(0), scalar(loop.operands[0]), [&](Id i) { trip({{i}}); }, {.site = loop.site});
    return state.read();
  }
  Block statements = out.block([&] {
    const Lowereds current = state.read();
    Id condition = Id::None;
    expand(loop.regions[0], current, [&](const Lowereds& results) { condition = results[0].id; });
    state.put_back(current);
    out.add({Kind::Continue, {condition}});
    trip({});
  });
  Statement repeat{.kind = Kind::Loop, .site = loop.site};
  repeat.blocks.push_back(std::move(statements));
  out.add(std::move(repeat));
  return state.read();
}

Lowereds Lowering::lower_call(const ir::Node& call) {
  const Lowereds arguments = take_all(call.operands);
  if (load_ == Id::None) return call_kernel_function(call.callee, arguments, call.site);
  Id elements = out.i64(0);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k].is_array() && is_newly_computed(module, call.operands[k]))
      elements = out.plus(elements, out.product(arguments[k].sizes));
  }
  const Id load = out.plus(load_, out.min(elements, out.i64(kMostLoadOfCall)));
  return call_kernel_function(call.callee, arguments, call.site, load);
}

Lowereds Lowering::call_kernel_function(ir::FunctionId function, const Lowereds& arguments, const SitePtr& site,
                                        Id load) {
  auto& functions = out.program().kernel_functions;
  const auto [entry, is_new] = kernel_functions_.try_emplace(function, static_cast<int>(functions.size()));
  if (is_new) {
    functions.emplace_back();
    unfinished_.push_back(function);
  }
  Lowereds results = fresh_values(module[function].result_types);
  const int message = out.message(site, "recursion too deep in " + escape_braces(module[function].name), {});
  if (load != load_ && load != Id::None)
    out.add({.kind = Kind::Check, .operands = {out.at_most(load, out.i64(kMostLoad))}, .message = message});
  Ids operands = flatten(arguments);
  if (has_array(arguments)) operands.push_back(load != Id::None ? load : out.i64(0));
  out.add({.kind = Kind::Call,
           .operands = std::move(operands),
           .results = flatten(results),
           .message = message,
           .callee = entry->second});
  return results;
}

void Lowering::finish_kernel_functions() {
  while (!unfinished_.empty()) {
    const ir::FunctionId id = unfinished_.back();
    unfinished_.pop_back();
    const ir::RegionId body = module[id].body;
    const Lowereds params = fresh_values(types_of(module[body].params));
    Ids all = flatten(params);
    load_ = has_array(params) ? all.emplace_back(out.fresh(ScalarType::I64)) : Id::None;
    Block statements = out.block([&] { out.add({Kind::Yield, flatten(expand_owning(body, params))}); });
    out.program().kernel_functions[kernel_functions_.at(id)] = {std::move(all), std::move(statements)};
  }
  load_ = Id::None;
}

Lowereds Lowering::fresh_values(const std::vector<ir::Type>& types) {
  return mapped(types, [&](ir::Type type) {
    Lowered value{out.program().add({type.element, type.is_array()})};
    if (type.is_array()) value.offset = out.fresh(ScalarType::I64);
    for (int axis = 0; axis < type.rank; ++axis) value.sizes.push_back(out.fresh(ScalarType::I64));
    return value;
  });
}

std::vector<ir::Type> Lowering::types_of(const ir::Ids& ids) const {
  return mapped(ids, [&](ir::Id id) { return module[id].type; });
}

Ids Lowering::flatten(const Lowereds& values) {
  Ids ids;
  for (const Lowered& value : values) {
    ids.push_back(value.id);
    if (value.is_array()) append(ids, joined({value.offset}, value.sizes));
  }
  return ids;
}

}  // namespace weft::nest
