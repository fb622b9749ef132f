// Functions and variables.

#include "cpu/emitter.hpp"

#include <algorithm>

#include "cpu/emit.hpp"

#include "runtime/kernel.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Kind;

namespace {

/// How much scratch may be on the stack. A recursive function's frame is there many times over.
constexpr std::int64_t kKernelStackBytes = 96 << 10;
constexpr std::int64_t kFunctionStackBytes = 256;

/// Whether the value is an integer that was loaded from the slot, plus something.
bool adds_to(Value value, Value slot) {
  if (LLVMIsAInstruction(value) == nullptr || LLVMGetInstructionOpcode(value) != LLVMAdd) return false;
  const Value first = LLVMGetOperand(value, 0);
  return LLVMIsALoadInst(first) != nullptr && LLVMGetOperand(first, 0) == slot;
}

}  // namespace

Value emit_kernel(Code& code, const nest::Program& program, const nest::Kernel& kernel, Math math) {
  return Emitter(code, program, math).kernel(kernel);
}

Value Emitter::kernel(const nest::Kernel& kernel) {
  const Type word = code_.int_type(64);
  const Type pointer = code_.pointer_type();
  const Value entry = code_.add_function("kernel", code_.int_type(1), {pointer, pointer, pointer, word, word, word});
  const nest::Function& source = kernel.function;
  begin_function(entry, source);
  stack_left_ = kKernelStackBytes;
  for (int k = 0; k < nest::Kernel::kChunkParams; ++k) values_[source.params[k]] = {code_.parameter(3 + k)};
  std::int64_t offset = -8;
  const auto next_word = [&](Type type) {
    return code_.load(type, code_.byte_address(code_.parameter(1), offset += 8));
  };
  for (const Id param : drop(source.params, nest::Kernel::kChunkParams)) {
    if (program_[param].is_storage) {
      const Value data = next_word(pointer);
      const Value owner = next_word(pointer);
      values_[param] = {.value = data, .owner = contains(kernel.consumed, param) ? owner : Code::zero(pointer)};
    } else {
      values_[param] = {from_word(next_word(word), program_[param].type)};
    }
  }
  emit(source.body);
  offset = -8;
  const auto give = [&](Value value) { code_.store(value, code_.byte_address(code_.parameter(2), offset += 8)); };
  for (const Id result : source.body.back().operands) {
    give(program_[result].is_storage ? scalar(result) : to_word(scalar(result), program_[result].type));
    if (program_[result].is_storage) give(get(result).owner);
  }
  end_function();
  code_.ret(code_.boolean(true));
  while (!undefined_.empty()) {
    const int callee = undefined_.back();
    undefined_.pop_back();
    define_function(callee);
  }
  return entry;
}

void Emitter::begin_function(Value function, const nest::Function& source) {
  code_.begin_function(function);
  values_.clear();
  variables_.clear();
  scratch_slots_.clear();
  context_ = code_.parameter(0);
  const Value launch =
      code_.load(code_.pointer_type(), code_.byte_address(context_, offsetof(runtime::KernelContext, launch)));
  interruption_ = code_.load(code_.pointer_type(), launch);
  nest::for_each_statement(source.body, [&](const Statement& statement) {
    if (statement.kind != Kind::Scratch) return;
    const ScratchSlot slot{code_.variable(code_.pointer_type()), code_.variable(code_.int_type(64))};
    code_.store(Code::zero(code_.pointer_type()), slot.owner);
    code_.store(code_.i64(0), slot.bytes);
    scratch_slots_.emplace(statement.result(), slot);
  });
  // The runtime frees what a failed kernel holds, so giving up is only a return.
  const Block start = code_.block();
  failed_ = code_.add_block("failed");
  code_.continue_in(failed_);
  code_.ret(Code::zero(LLVMGetReturnType(LLVMGlobalGetValueType(function))));
  code_.continue_in(start);
}

void Emitter::end_function() {
  for (const auto& [id, slot] : scratch_slots_) release(code_.load(code_.pointer_type(), slot.owner));
  if (std::exchange(has_streamed_, false)) code_.intrinsic("llvm.x86.sse.sfence", Types{}, {});
}

/// A function takes the context and its parameters, and returns whether it succeeded and its results.
Value Emitter::function_for(int callee) {
  const auto [entry, is_new] = functions_.try_emplace(callee);
  if (!is_new) return entry->second;
  const nest::Function& source = program_.kernel_functions[callee];
  const Type result =
      code_.struct_type(joined({code_.int_type(1)}, storage_and_scalar_types(source.body.back().operands)));
  undefined_.push_back(callee);
  return entry->second = code_.add_function("function" + std::to_string(callee), result,
                                            joined({code_.pointer_type()}, storage_and_scalar_types(source.params)));
}

void Emitter::define_function(int callee) {
  const nest::Function& source = program_.kernel_functions[callee];
  const Value function = functions_.at(callee);
  begin_function(function, source);
  stack_left_ = kFunctionStackBytes;
  int position = 0;
  bind_all(source.params, [&](Type) { return code_.parameter(++position); });
  emit(source.body);
  Values results = joined({code_.boolean(true)}, storage_and_scalars(source.body.back().operands));
  end_function();
  LLVMBuildAggregateRet(code_.builder(), results.data(), results.size());
}

Types Emitter::storage_and_scalar_types(const nest::Ids& ids) const {
  Types types;
  for (const Id id : ids)
    append(types, program_[id].is_storage ? Types(2, code_.pointer_type()) : Types{code_.type(program_[id].type)});
  return types;
}

Values Emitter::storage_and_scalars(const nest::Ids& ids) {
  Values values;
  for (const Emitted& value : get(ids))
    append(values, value.owner != nullptr ? Values{value.value, value.owner} : Values{value.value});
  return values;
}

void Emitter::bind_all(const nest::Ids& ids, const std::function<Value(Type)>& next) {
  for (const Id id : ids) {
    const Values parts = mapped(storage_and_scalar_types({id}), next);
    values_[id] = {.value = parts[0], .owner = parts.size() > 1 ? parts[1] : nullptr};
  }
}

Value Emitter::to_word(Value value, ScalarType type) {
  if (is_float(type)) value = code_.bitcast(value, code_.int_type(8 * byte_size(type)));
  return code_.resize(value, 64, is_signed(type));
}

Value Emitter::from_word(Value word, ScalarType type) {
  return code_.bitcast(code_.resize(word, Code::bits_of(code_.type(type)), false), code_.type(type));
}

void Emitter::emit(const nest::Block& block) {
  const auto groups = lanes_ > 1 ? find_store_groups(program_, block, *variations_) : std::vector<StoreGroup>();
  for (const Statement& statement : block) {
    const StoreGroup* group = group_of(groups, statement);
    if (group == nullptr) emit(statement);
    if (group != nullptr && group->back() == &statement) store_rows(*group);
  }
}

void Emitter::emit(const Statement& statement) {
  const nest::Ids& in = statement.operands;
  const auto define = [&](const Emitted& value) { values_[statement.result()] = value; };
  switch (statement.kind) {
    case Kind::Compute: return define(compute(statement));
    case Kind::Declare: return declare(statement);
    case Kind::Read: return define(read(in[0]));
    case Kind::Assign: return assign(in[0], get(in[1]));
    case Kind::Check: return emit_check(statement);
    case Kind::Trace: return emit_trace(statement);
    case Kind::Load: return define(load(statement));
    case Kind::Store: return store(in[0], get(in[1]), get(in[2]), statement.streaming);
    case Kind::Prefetch: return prefetch(statement);
    case Kind::Atomic: return define(atomic(statement));
    case Kind::Sort: return sort(statement);
    case Kind::Allocate: return define(allocate(statement));
    case Kind::Scratch: return define(scratch(statement));
    case Kind::Retain: {
      const Value owner = get(in[0]).owner;
      when(LLVMBuildIsNotNull(code_.builder(), owner, ""),
           [&] { code_.call_external("weft_retain", code_.void_type(), {owner}); });
      return define(get(in[0]));
    }
    case Kind::Release: return release(get(in[0]).owner);
    case Kind::IsUnique: return define({is_unique(get(in[0]).owner)});
    case Kind::If: return emit_if(statement);
    case Kind::For: return statement.lanes > 1 ? emit_lane_loop(statement) : emit_for(statement);
    case Kind::Loop: return emit_loop(statement);
    case Kind::Call: return emit_call(statement);
    case Kind::Yield: return;
    case Kind::Fold: return crosses_lanes(statement) ? fold_across_lanes(statement) : fold(statement);
    case Kind::Append: return append_kept(statement);
    case Kind::Tally: return define(tally(statement));
    case Kind::AwaitTurn:
      return give_up_unless(code_.call_external("weft_await_turn", code_.int_type(1), {context_, scalar(in[0])}));
    case Kind::PassTurn: code_.call_external("weft_pass_turn", code_.void_type(), {context_, scalar(in[0])}); return;
    default: internal_fault("a statement that only a plan can run is in a kernel");
  }
}

void Emitter::declare(const Statement& statement) {
  const Id id = statement.result();
  const nest::Value& kind = program_[id];
  const int lanes = variations_ != nullptr && !variations_->of(id).is_uniform() ? lanes_ : 1;
  Variable variable{.mask = mask_, .dies_with_loop = statement.dies_with_loop};
  if (kind.is_storage) {
    variable.type = code_.pointer_type();
    variable.owner_slot = code_.variable(variable.type);
  } else {
    variable.type = kind.type == ScalarType::Bool && lanes > 1 ? masks_.type(lanes) : code_.type(kind.type, lanes);
  }
  variable.slot = code_.variable(variable.type);
  code_.store(Code::zero(variable.type), variable.slot);
  variables_[id] = variable;
  if (!statement.operands.empty()) assign(id, get(statement.operands[0]));
}

Emitter::Emitted Emitter::read(Id id) {
  const Variable& variable = variables_.at(id);
  const Value value = code_.load(variable.type, variable.slot);
  if (variable.owner_slot != nullptr) return {.value = value, .owner = code_.load(variable.type, variable.owner_slot)};
  return {value};
}

void Emitter::assign(Id id, const Emitted& value) {
  const Variable& variable = variables_.at(id);
  if (variable.owner_slot != nullptr) code_.store(value.owner, variable.owner_slot);
  if (Code::lanes_of(variable.type) == 1) {
    if (!value.is_uniform()) internal_fault("a uniform variable is given a varying value");
    code_.store(value.value, variable.slot);
    return;
  }
  Value lanes = vector(value);

  const bool idle_lanes_are_dead = variable.dies_with_loop && loop_masks_ == std::pair(mask_, variable.mask);
  if (mask_ != variable.mask && !idle_lanes_are_dead) {
    const Value old = code_.load(variable.type, variable.slot);
    if (!masks_.has_registers() && adds_to(lanes, variable.slot)) {
      // A count takes a masked step, which is cheaper than a blend and leaves the float units free.
      const Value mask = code_.resize(active(), Code::bits_of(variable.type), true);
      const Value step = LLVMGetOperand(lanes, 1);
      lanes =
          step == Code::integer(variable.type, 1) ? code_.sub(old, mask) : code_.add(old, code_.bit_and(step, mask));
    } else {
      lanes = masks_.blend(active(), lanes, old);
    }
  }
  code_.store(lanes, variable.slot);
}

}  // namespace weft::cpu
