#include "interp/interpreter.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "interp/activation.hpp"
#include "support/deep_stack.hpp"
#include "support/interruption.hpp"

namespace weft::interp {
namespace {

using ir::Kind;

constexpr int kMaxLinesPerTrace = 20;
/// Frames are on the heap, so a recursion with large ones would fill the memory before it fills the stack.
constexpr std::size_t kMaxFrameBytes = std::size_t{1} << 31;

void check_arguments(const ir::Module& module, std::span<const Value> arguments) {
  const ir::Ids& params = module.entry().params;
  bool fit = params.size() == arguments.size();
  for (std::size_t i = 0; fit && i < params.size(); ++i) {
    fit = module[params[i]].type == ir::Type{arguments[i].element(), static_cast<int>(arguments[i].shape.size())};
  }
  if (!fit) internal_fault("the arguments do not match the entry point's parameters");
}

}  // namespace

std::vector<Value> run(const ir::Module& module, std::span<const Value> arguments, RunForeign run_foreign) {
  check_arguments(module, arguments);
  Values results;
  on_deep_stack([&] {
    RunState state{module, prepare(module), std::move(run_foreign)};
    const SitePtr& site = module.functions.front().site;
    try {
      results = Activation(state).call(ir::FunctionId::Entry, {arguments.begin(), arguments.end()}, site);
    } catch (const std::bad_alloc&) {
      if (state.is_in_foreign_step) throw;
      fail_at(site, "out of memory: no room for the interpreter's own data");
    }
  });
  return results;
}

Values Activation::call(ir::FunctionId function, Values arguments, const SitePtr& site) {
  if (deep_stack_is_full() || run_.frame_bytes > kMaxFrameBytes) {
    fail_at(site, fmt::format("recursion too deep in {}", run_.module[function].name));
  }
  while (true) {
    const Routine& routine = run_.routines[slot(function)];
    const std::size_t old_size = frame_.size();
    frame_ = routine.frame;
    run_.frame_bytes += (frame_.size() - old_size) * sizeof(Value);
    write(routine.body.params, arguments);
    if (!run_steps(routine.body)) return read(routine.body.results);
    arguments = take_operands(*tail_call_, 0);
    function = tail_call_->node->callee;
  }
}

bool Activation::run_steps(std::span<const Step> steps) {
  Interruption::current().throw_if_requested();
  for (const Step& step : steps) {
    const ir::Node& node = *step.node;
    if (node.kind == Kind::Scalar) {
      std::array<Scalar, 3> operands;
      const std::size_t arity = step.operands.size();
      for (std::size_t i = 0; i < arity; ++i) operands[i] = frame_[step.operands[i]].scalar;
      frame_[step.results[0]].scalar = evaluate(node.op, node.type.element, {operands.data(), arity});
      continue;
    }
    if (step.is_tail_call) {
      tail_call_ = &step;
      return true;
    }
    if (node.kind != Kind::If) {
      execute(step);
    } else if (branch(step)) {
      return true;
    }
    drop(step.finished);
  }
  return false;
}

void Activation::execute(const Step& step) {
  const ir::Node& node = *step.node;
  const SlotSpan operands = step.operands;
  switch (node.kind) {
    case Kind::Check: return check(step);
    case Kind::Trace: return trace(step);
    case Kind::Size: frame_[step.results[0]].scalar.bits = frame_[operands[0]].shape[node.position]; return;
    case Kind::Index: {
      const Value& array = frame_[operands[0]];
      frame_[step.results[0]].scalar = array.load(position_of(array, integers(operands.subspan(1))));
      return;
    }
    case Kind::Literal: return literal(step);
    case Kind::View:
      frame_[step.results[0]] = view(frame_[operands[0]], integer(operands[1]), integers(operands.subspan(2)));
      return;
    case Kind::Update: return update(step);
    case Kind::Sort: frame_[step.results[0]] = sorted(frame_[operands[0]], node.gives_order, node.site); return;
    case Kind::OnDevice: frame_[step.results[0]].scalar = Scalar::of_bool(false); return;
    case Kind::GroupLimit: frame_[step.results[0]].scalar.bits = ir::kLargestGroup; return;
    case Kind::Generate:
    case Kind::Reduce: return generate_and_reduce(step);
    case Kind::Scan: return scan(step);
    case Kind::Accumulate: return step.blocks.size() == 1 ? scatter(step) : histogram(step);
    case Kind::Compact: return compact(step);
    case Kind::Expand: return expand(step);
    case Kind::Groups: return run_groups(step);
    case Kind::Load:
    case Kind::Store:
    case Kind::Atomic: return access_memory(step);
    case Kind::Foreign: return foreign(step);
    case Kind::For: return for_loop(step);
    case Kind::While: return while_loop(step);
    case Kind::Call: {
      Values results = Activation(run_).call(node.callee, take_operands(step, 0), node.site);
      return write(step.results, results);
    }
    default: internal_fault("a region lists a node that is not a step");
  }
}

void Activation::check(const Step& step) {
  if (integer(step.operands[0]) == 0) {
    Scalars details;
    read(SlotSpan(step.operands).subspan(2), details);
    fail_at(step.node->site, fill_in(step.node->text, details));
  }
  frame_[step.results[0]].scalar = frame_[step.operands[1]].scalar;
}

void Activation::trace(const Step& step) {
  int& lines = run_.lines_traced[step.node];
  if (lines == kMaxLinesPerTrace) return;
  ++lines;
  Scalars details;
  read(step.operands, details);
  std::fputs((fill_in(step.node->text, details) + '\n').c_str(), stderr);
}

void Activation::literal(const Step& step) {
  Shape shape = frame_[step.operands[0]].shape;
  const auto length = static_cast<std::int64_t>(step.operands.size());
  shape.insert(shape.begin(), length);
  Value array = allocate(step.node->type.element, std::move(shape), step.node->site);
  for (std::int64_t i = 0; i < length; ++i) store(array, {&i, 1}, frame_[step.operands[i]]);
  frame_[step.results[0]] = std::move(array);
}

void Activation::update(const Step& step) {
  Values operands = take_operands(step, 0);
  Value array = writable(std::move(operands.front()), step.node->site);
  store(array, integers(SlotSpan(step.operands).subspan(1, operands.size() - 2)), operands.back());
  frame_[step.results[0]] = std::move(array);
}

bool Activation::branch(const Step& step) {
  const Block& block = step.blocks[integer(step.operands[0]) != 0 ? 0 : 1];
  if (run_steps(block)) return true;
  for (std::size_t i = 0; i < step.results.size(); ++i) frame_[step.results[i]] = frame_[block.results[i]];
  leave(block);
  return false;
}

void Activation::for_loop(const Step& step) {
  const std::int64_t trips = integer(step.operands[0]);
  Values state = take_operands(step, 1);
  for (std::int64_t i = 0; i < trips; ++i) {
    frame_[step.blocks[0].params[0]].scalar.bits = i;
    run_block(step.blocks[0], state);
  }
  write(step.results, state);
}

void Activation::while_loop(const Step& step) {
  Values state = take_operands(step, 0);
  Values test;
  while (true) {
    test = state;
    run_block(step.blocks[0], test);
    if (test[0].scalar.bits == 0) break;
    run_block(step.blocks[1], state);
  }
  write(step.results, state);
}

void Activation::run_block(const Block& block, Values& values) {
  write(block.params, values);
  run_steps(block);
  values.clear();
  for (const std::size_t slot : block.results) values.push_back(frame_[slot]);
  leave(block);
}

void Activation::enter(const Block& block, std::int64_t index) {
  frame_[block.params[0]].scalar.bits = index;
  run_steps(block);
}

void Activation::combine(const Block& block, Scalars& left, const Scalars& right) {
  const std::size_t width = left.size();
  for (std::size_t i = 0; i < width; ++i) {
    frame_[block.params[i]].scalar = left[i];
    frame_[block.params[width + i]].scalar = right[i];
  }
  run_steps(block);
  read(block.results, left);
}

const Shape& Activation::integers(SlotSpan slots) const {
  run_.indices.resize(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) run_.indices[i] = integer(slots[i]);
  return run_.indices;
}

void Activation::read(SlotSpan slots, Scalars& scalars) const {
  scalars.resize(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) scalars[i] = frame_[slots[i]].scalar;
}

Values Activation::read(SlotSpan slots) const {
  Values values;
  values.reserve(slots.size());
  for (const std::size_t slot : slots) values.push_back(frame_[slot]);
  return values;
}

Values Activation::take_operands(const Step& step, std::size_t first) {
  Values values = read(SlotSpan(step.operands).subspan(first));
  drop(step.consumed);
  return values;
}

/// Moves the values to the last of `slots`, which leaves a loop's counter alone.
void Activation::write(const Slots& slots, Values& values) {
  const std::size_t first = slots.size() - values.size();
  for (std::size_t i = 0; i < values.size(); ++i) frame_[slots[first + i]] = std::move(values[i]);
}

}  // namespace weft::interp
