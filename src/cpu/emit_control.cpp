// Branches, loops, calls and failure.

#include <cstddef>
#include <set>

#include "cpu/emitter.hpp"
#include "cpu/polling.hpp"
#include "runtime/kernel.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Kind;
using runtime::Failure;

namespace {

/// Conditions that all hold just if this one does.
nest::Ids terms_of(nest::Id condition, const nest::Block& body) {
  std::set<nest::Id> terms{condition};
  for (auto statement = body.rbegin(); statement != body.rend(); ++statement) {
    if (statement->kind == Kind::Compute && statement->op == ScalarOp::And && terms.erase(statement->result()) != 0)
      terms.insert(statement->operands.begin(), statement->operands.end());
  }
  return {terms.begin(), terms.end()};
}

}  // namespace

void Emitter::when(Value condition, const std::function<void()>& then, Odds odds) {
  const Block inside = code_.add_block();
  const Block after = code_.add_block();
  code_.branch(condition, inside, after, odds);
  code_.continue_in(inside);
  then();
  code_.jump(after);
  code_.continue_in(after);
}

/// Both sides give a value, or both null.
Value Emitter::either(Value condition, const std::function<Value()>& usual, const std::function<Value()>& rare) {
  const Block yes = code_.add_block();
  const Block no = code_.add_block();
  const Block after = code_.add_block();
  code_.branch(condition, yes, no, Odds::Likely);
  const auto side = [&](Block start, const std::function<Value()>& work) {
    code_.continue_in(start);
    const Value value = work();
    const Block end = code_.block();
    code_.jump(after);
    return Code::Incoming{value, end};
  };
  const Code::Incoming first = side(yes, usual);
  const Code::Incoming second = side(no, rare);
  code_.continue_in(after);
  return first.value == nullptr ? nullptr : code_.phi(Code::type_of(first.value), {first, second});
}

void Emitter::under_mask(Value mask, const std::function<void()>& work) {
  const Value outer = std::exchange(mask_, mask);
  work();
  mask_ = outer;
}

void Emitter::count(Value begin, Value end, std::int64_t step, const std::function<void(Value)>& body) {
  const Block before = code_.block();
  const Block trip = code_.add_block("trip");
  const Block after = code_.add_block();
  code_.branch(code_.compare(LLVMIntSLT, begin, end), trip, after);
  code_.continue_in(trip);
  const Value counter = code_.phi(code_.int_type(64), {{begin, before}});
  body(counter);
  const Value next = LLVMBuildNSWAdd(code_.builder(), counter, code_.i64(step), "");
  Code::add_incoming(counter, next, code_.block());
  code_.branch(code_.compare(LLVMIntSLT, next, end), trip, after);
  code_.continue_in(after);
}

/// The mask must have at least one lane.
void Emitter::for_each_lane(Value mask, const std::function<void(Value lane)>& body) {
  const Value all = masks_.bits(mask);
  const Block before = code_.block();
  const Block trip = code_.add_block("lane");
  const Block after = code_.add_block();
  code_.jump(trip);
  code_.continue_in(trip);
  const Value left = code_.phi(code_.int_type(64), {{all, before}});
  body(code_.intrinsic("llvm.cttz", {left, code_.boolean(false)}));
  const Value rest = code_.bit_and(left, code_.sub(left, code_.i64(1)));
  Code::add_incoming(left, rest, code_.block());
  code_.branch(code_.compare(LLVMIntNE, rest, code_.i64(0)), trip, after);
  code_.continue_in(after);
}

Value Emitter::from_lanes(Value mask, Type type, const std::function<Value(Value lane)>& element) {
  const Value slot = code_.variable(type);
  code_.store(Code::zero(type), slot);
  for_each_lane(
      mask, [&](Value lane) { code_.store(element(lane), code_.element_address(Code::element_of(type), slot, lane)); });
  return code_.load(type, slot);
}

void Emitter::emit_if(const Statement& branch) {
  const Emitted condition = get(branch.operands[0]);
  if (condition.is_uniform()) {
    const Block sides[] = {code_.add_block("then"), code_.add_block("else")};
    const Block after = code_.add_block();
    code_.branch(condition.value, sides[0], sides[1]);
    for (const int side : {0, 1}) {
      code_.continue_in(sides[side]);
      emit(branch.blocks[side]);
      code_.jump(after);
    }
    return code_.continue_in(after);
  }

  for (const int side : {0, 1}) {
    if (branch.blocks[side].empty()) continue;
    const Value chosen = side == 0 ? condition.value : masks_.negated(condition.value);
    under_mask(active_and(chosen), [&] { when(masks_.any(active()), [&] { emit(branch.blocks[side]); }); });
  }
}

void Emitter::emit_for(const Statement& loop) {
  const Emitted end = get(loop.operands[1]);
  const auto trip = [&](Value counter) {
    if (must_poll(program_, loop)) give_up_if_interrupted();
    values_[loop.result()] = {counter};
    emit(loop.body());
  };
  if (end.is_uniform()) return count(scalar(loop.operands[0]), end.value, loop.step, trip);
  // The counter stays uniform, and lanes drop out as it reaches their end.
  const Value ends = masks_.blend(active(), vector(end), code_.splat(scalar(loop.operands[0]), lanes_));
  count(scalar(loop.operands[0]), code_.intrinsic("llvm.vector.reduce.smax", {ends}), loop.step, [&](Value counter) {
    under_mask(masks_.compare(LLVMIntSLT, code_.splat(counter, lanes_), ends), [&] { trip(counter); });
  });
}

void Emitter::emit_loop(const Statement& loop) {
  const auto is_test = [](const Statement& statement) { return statement.kind == Kind::Continue; };
  const Id condition = std::find_if(loop.body().begin(), loop.body().end(), is_test)->operands[0];
  const bool diverges = variations_ != nullptr && lanes_ > 1 && !variations_->of(condition).is_uniform();
  const Value outer_mask = mask_;
  const auto outer_masks = loop_masks_;
  const Values entering = diverges ? masks_.pieces(active()) : Values();
  const Block before = code_.block();
  const Block trip = code_.add_block("trip");
  const Block after = code_.add_block();
  code_.jump(trip);
  code_.continue_in(trip);
  const Values running = mapped(entering, [&](Value part) { return code_.phi(Code::type_of(part), {{part, before}}); });
  if (diverges) mask_ = masks_.from_pieces(running);
  const auto leave_unless = [&](Value goes_on) {
    const Block rest = code_.add_block();
    code_.branch(goes_on, rest, after, Odds::Likely);
    code_.continue_in(rest);
  };
  for (const Statement& statement : loop.body()) {
    if (!is_test(statement)) {
      emit(statement);
      continue;
    }
    if (!diverges) {
      leave_unless(scalar(condition));
      continue;
    }
    // What all lanes share, such as a limit on the trips, needs no vector.
    for (const Emitted& term : get(terms_of(condition, loop.body()))) {
      if (term.is_uniform()) {
        leave_unless(term.value);
      } else {
        mask_ = masks_.both(mask_, vector(term));
      }
    }
    loop_masks_ = {mask_, outer_mask};
    leave_unless(masks_.any(active()));
  }
  give_up_if_interrupted();
  const Values staying = diverges ? masks_.pieces(mask_) : Values();
  for (std::size_t k = 0; k < staying.size(); ++k) Code::add_incoming(running[k], staying[k], code_.block());
  code_.jump(trip);
  code_.continue_in(after);
  mask_ = outer_mask;
  loop_masks_ = outer_masks;
}

void Emitter::emit_check(const Statement& check) {
  const Emitted condition = get(check.operands[0]);
  const nest::Ids details = drop(check.operands, 1);
  if (condition.is_uniform()) return fail_unless(condition.value, check.message, details);
  const Value failing = active_and(masks_.negated(condition.value));
  fail_unless(code_.bit_not(masks_.any(failing)), check.message, details, [&] { return masks_.first_lane(failing); });
}

void Emitter::store_details(Value address, const nest::Ids& details, Value lane) {
  for (std::size_t k = 0; k < details.size() && k < Failure::kMaxDetails; ++k) {
    const ScalarType type = program_[details[k]].type;
    code_.store(to_word(lane_of(get(details[k]), lane, type), type),
                code_.byte_address(address, 8 * static_cast<std::int64_t>(k)));
  }
}

void Emitter::fail_unless(Value condition, int message, const nest::Ids& details, const std::function<Value()>& lane) {
  const Block passed = code_.add_block();
  const Block failing = code_.add_block("failing");
  code_.branch(condition, passed, failing, Odds::Likely);
  code_.continue_in(failing);
  code_.store(code_.i64(message), code_.byte_address(context_, offsetof(Failure, message)));
  const Value reported = lane ? lane() : mask_ != nullptr ? masks_.first_lane(mask_) : code_.i64(0);
  store_details(code_.byte_address(context_, offsetof(Failure, details)), details, reported);
  code_.jump(failed_);
  code_.continue_in(passed);
}

void Emitter::give_up_unless(Value condition) {
  const Block passed = code_.add_block();
  code_.branch(condition, passed, failed_, Odds::Likely);
  code_.continue_in(passed);
}

void Emitter::give_up_if_interrupted() {
  const Value is_requested = code_.load(code_.int_type(8), interruption_);
  LLVMSetVolatile(is_requested, 1);
  give_up_unless(LLVMBuildIsNull(code_.builder(), is_requested, ""));
}

void Emitter::emit_trace(const Statement& trace) {
  const Value details = code_.stack_bytes(sizeof(Failure::details), 8);
  store_details(details, trace.operands, code_.i64(0));
  code_.call_external("weft_trace", code_.void_type(), {context_, code_.i64(trace.message), details});
}

void Emitter::emit_call(const Statement& call) {
  const Value limit =
      code_.load(code_.pointer_type(), code_.byte_address(context_, offsetof(runtime::KernelContext, stack_limit)));
  const Value stack = code_.intrinsic("llvm.stacksave", {code_.pointer_type()}, {});
  fail_unless(code_.compare(LLVMIntUGT, stack, limit), call.message, {});
  give_up_if_interrupted();
  const Value returned = code_.call(function_for(call.callee), joined({context_}, storage_and_scalars(call.operands)));
  unsigned position = 0;
  const auto next = [&](Type) { return LLVMBuildExtractValue(code_.builder(), returned, position++, ""); };
  give_up_unless(next(nullptr));
  bind_all(call.results, next);
}

}  // namespace weft::cpu
