// Kernels, and the plan's loops and calls.

#include "compile/planner.hpp"

#include <algorithm>
#include <limits>

#include "gpu/finish_plan.hpp"
#include "ir/foreign.hpp"
#include "ir/held_call.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::compile {

using nest::Kind;
using nest::Statement;

namespace {

/// A loop whose trips do less work than this runs as one kernel.
constexpr double kSmallTrip = 1 << 15;
/// A call runs as one kernel once it is this deep and has few elements, or once it is very deep.
constexpr int kForkingDepth = 8;
constexpr double kFewElements = 1 << 15;
constexpr int kDeepestPlanCall = 100;

bool may_use_threads(const ir::Node& node) {
  return node.is_parallel() || node.kind == ir::Kind::Sort || node.kind == ir::Kind::Groups;
}

}  // namespace

void plan(const ir::Module& module, nest::Program& program, const Scheduler& schedule,
          std::optional<gpu::Options> devices) {
  nest::Writer out(program);
  Planner(module, out, schedule, devices).run();
}

void Planner::run() {
  host_function(ir::FunctionId::Entry);
  while (!unplanned_.empty()) {
    const ir::FunctionId id = unplanned_.back();
    unplanned_.pop_back();
    nest::Function function = plan_function(id);
    if (devices_) gpu::leave_totals_on_devices(out.program(), function.body);
    nest::remove_unused(out.program(), function.body);
    out.program().host_functions[host_functions_.at(id)] = std::move(function);
  }
  gpu::note_needs_of_steps(out.program());
  in_kernel_ = true;
  finish_kernel_functions();
}

std::size_t Planner::lower_next(const ir::Ids& nodes, std::size_t first) {
  if (in_kernel_) return Lowering::lower_next(nodes, first);
  const ir::Node& node = module[nodes[first]];
  if (node.kind == ir::Kind::Call) return plan_calls(nodes, first);
  if (node.kind == ir::Kind::Foreign) return plan_foreign_steps(nodes, first);
  if (may_use_threads(node)) {
    define(node.has_results() ? node.results : ir::Ids{nodes[first]},
           may_use_devices() ? plan_form_anywhere(node) : plan_on_cpu(node));
  } else if (node.kind == ir::Kind::For || node.kind == ir::Kind::While) {
    plan_loop(node);
  } else {
    lower(nodes[first]);
  }
  return 1;
}

Planner::Lowereds Planner::plan_on_cpu(const ir::Node& node) {
  switch (node.kind) {
    case ir::Kind::Scan: return plan_scan(node);
    case ir::Kind::Accumulate: return plan_accumulate(node);
    case ir::Kind::Compact: return plan_compact(node);
    case ir::Kind::Expand: return plan_expand(node);
    case ir::Kind::Groups: return plan_groups(node);
    case ir::Kind::Sort: {
      const Lowered result = sorted(node);
      // The runtime sorts, so this kernel has no code. It is there to be counted and reported.
      out.last().callee = outline_chunks(node, "radix sort", [](Range, Id) {}).kernel;
      return {result};
    }
    default: return plan_map(node);
  }
}

Planner::Outlined Planner::outline(const SitePtr& site, std::string description,
                                   const std::function<Ids(Range, Id)>& body, const Ids& consumed) {
  const Ids chunk{out.fresh(ScalarType::I64), out.fresh(ScalarType::I64), out.fresh(ScalarType::I64)};
  in_kernel_ = true;
  nest::Block statements = out.block([&] { out.add({Kind::Yield, body({chunk[0], chunk[1], 0}, chunk[2])}); });
  in_kernel_ = false;
  nest::Program& program = out.program();
  nest::remove_unused(program, statements);
  Ids arguments = nest::arguments_of(program, statements, chunk);
  nest::Kernel& kernel = program.kernels.emplace_back(
      nest::Kernel{{joined(chunk, arguments), std::move(statements)}, consumed, site, std::move(description)});
  if (devices_ && host_work_) std::tie(kernel.why_on_host, kernel.step) = std::tie(host_work_->why, host_work_->step);
  return {static_cast<int>(program.kernels.size()) - 1, std::move(arguments), schedule_(kernel)};
}

Planner::Outlined Planner::outline_chunks(const ir::Node& form, std::string description, const ChunkBody& body) {
  return outline(form.site, std::move(description), [&](Range range, Id chunk) {
    body(range, chunk);
    return Ids{};
  });
}

Planner::Ids Planner::launch(const Outlined& kernel, Id count, Id chunk_size, const Ids& results_like) {
  return out.add(
      {.kind = Kind::Launch, .operands = joined({count, chunk_size}, kernel.arguments), .callee = kernel.kernel},
      mapped(results_like, [&](Id id) { return out.kind_of(id); }));
}

Planner::Lowereds Planner::sequential_kernel(const SitePtr& site, std::string description, const Produce& work,
                                             Ids consumed) {
  Lowereds results;
  const auto body = [&](Range, Id) {
    append(consumed, storage_taken_by([&] { results = work(); }));
    return flatten(results);
  };
  const Outlined kernel = outline(site, std::move(description), body, consumed);
  const Ids returned = launch(kernel, out.i64(1), out.i64(1), flatten(results));
  // What the plan knew beforehand, such as a size that a loop keeps, it need not take from the kernel.
  auto next = returned.begin();
  const auto replace = [&](Id& id) {
    const nest::Value& value = out.program()[id];
    const bool known = !value.is_storage && (value.constant || contains(kernel.arguments, id));
    id = known ? id : *next;
    ++next;
  };
  for (Lowered& result : results) {
    replace(result.id);
    if (result.is_array()) replace(result.offset);
    for (Id& size : result.sizes) replace(size);
  }
  return results;
}

void Planner::plan_loop(const ir::Node& loop) {
  if (ir::foreign_step_in(module, loop) != nullptr) return define(loop.results, lower_loop(loop));
  const auto as_kernel = [&] { return sequential_kernel(loop.site, "loop", [&] { return lower_loop(loop); }); };
  const auto worth_planning = [&](const ir::Node& node) {
    return may_use_threads(node) || (node.kind == ir::Kind::Call && has_parallelism(node.callee));
  };
  if (!ir::holds_within(module, loop, worth_planning)) {
    return define(loop.results, may_use_devices() ? plan_sequential_loop(loop, as_kernel) : as_kernel());
  }

  // A size that changes from trip to trip may be anything. The CPU takes it to be like the numbers that the loop uses.
  // On a device, where one group is a far smaller share of the whole, it counts as large.
  Id guess = may_use_devices() ? out.f64(kSmallTrip) : total_elements(loop);
  for (const ir::Id used : ir::free_values(module, loop.regions.back())) {
    if (module[used].type == ir::Type{}) guess = out.max(guess, out.cast(ScalarType::F64, scalar(used)));
  }
  Id work = out.f64(0);
  for (const ir::RegionId region : loop.regions) work = out.plus(work, work_of(region, guess));
  const Id is_small = out.less(work, out.f64(kSmallTrip));
  if (may_use_devices()) return define(loop.results, plan_loop_anywhere(loop, is_small, as_kernel));
  define(loop.results, choose(is_small, as_kernel, [&] { return lower_loop(loop); }));
}

std::size_t Planner::plan_calls(const ir::Ids& nodes, std::size_t first) {
  ir::Ids pending;
  nest::Block calls;
  for (std::size_t next = first; next < nodes.size(); ++next) {
    const ir::Node& call = module[nodes[next]];
    const auto is_pending = [&](ir::Id id) { return contains(pending, id); };
    if (call.kind != ir::Kind::Call || std::any_of(call.operands.begin(), call.operands.end(), is_pending)) break;
    if (next > first) advance();
    const Ids arguments = joined({depth_}, flatten(take_all(call.operands)));
    const Lowereds results = fresh_values(types_of(call.results));
    calls.push_back({.kind = Kind::Call,
                     .operands = arguments,
                     .results = flatten(results),
                     .message = ir::is_held_call(call) ? out.message(call.site, call.text, {}) : -1,
                     .callee = host_function(call.callee)});
    if (ir::is_held_call(call)) held_functions_.insert(call.callee);
    define(call.results, results);
    append(pending, call.results);
  }
  const std::size_t count = calls.size();
  // A run with devices has one thread, and a device runs one kernel at a time anyway.
  if (count == 1 || devices_) {
    out.append(std::move(calls));
  } else {
    out.add({.kind = Kind::Fork, .blocks = {std::move(calls)}});
  }
  return count;
}

bool Planner::has_parallelism(ir::FunctionId function, bool counts_forks) const {
  const auto is_parallel = [&](const ir::Node& node) {
    if (node.kind != ir::Kind::Call) return may_use_threads(node);
    const ir::Ids& siblings = module[node.home].nodes;
    return counts_forks &&
           std::count_if(siblings.begin(), siblings.end(), [&](ir::Id id) { return module[id].kind == node.kind; }) > 1;
  };
  const auto functions = joined({function}, ir::callees_of(module, module[function].body));
  return std::any_of(functions.begin(), functions.end(),
                     [&](ir::FunctionId id) { return ir::any_node(module, module[id].body, is_parallel); });
}

int Planner::host_function(ir::FunctionId function) {
  auto& functions = out.program().host_functions;
  const auto [entry, is_new] = host_functions_.try_emplace(function, static_cast<int>(functions.size()));
  if (is_new) {
    functions.emplace_back();
    unplanned_.push_back(function);
  }
  return entry->second;
}

nest::Function Planner::plan_function(ir::FunctionId id) {
  const ir::Function& function = module[id];
  const Lowereds params = fresh_values(types_of(module[function.body].params));
  const auto in_plan = [&] { return expand_owning(function.body, params); };
  if (id == ir::FunctionId::Entry) {
    depth_ = out.i64(0);
    return {flatten(params), out.block([&] { out.add({Kind::Yield, flatten(in_plan())}); })};
  }
  Ids storage = flatten(params);
  std::erase_if(storage, [&](Id param) { return !out.program()[param].is_storage; });
  const bool uses_device = devices_ && has_parallelism(id, false);
  const auto as_kernel = [&] {
    const auto call = [&] { return call_kernel_function(id, params, function.site); };
    return on_host(
        uses_device ? "the recursion is too deep for the plan" : "it recurses, and has no parallel operation", -1,
        [&] { return sequential_kernel(function.site, "call of " + function.name, call, storage); });
  };
  const Id outer_depth = out.fresh(ScalarType::I64);
  nest::Block body = out.block([&] {
    depth_ = out.plus(outer_depth, out.i64(1));
    const bool has_foreign_step = ir::foreign_step_in(module, id) != nullptr;
    if (has_foreign_step) limit_depth(function);
    if (has_foreign_step || held_functions_.contains(id)) {
      out.add({Kind::Yield, flatten(in_plan())});
      return;
    }
    const Id small = out.compute(ScalarOp::And, {out.less(out.i64(kForkingDepth), depth_),
                                                 out.less(total_elements(params), out.f64(kFewElements))});
    const Id is_deep = out.less(out.i64(kDeepestPlanCall), depth_);
    const Id sequential = uses_device ? is_deep : out.either(small, is_deep);
    out.add({Kind::Yield, flatten(choose(has_parallelism(id) ? sequential : out.boolean(true), as_kernel, in_plan))});
  });
  return {joined({outer_depth}, flatten(params)), std::move(body)};
}

}  // namespace weft::compile
