// The loop that has the lanes, and the statements that pass values between them.

#include <algorithm>

#include "cpu/emitter.hpp"
#include "cpu/polling.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

namespace {

/// A loop that only reads is left to the processor, since on data in the cache its loads are what limits it.
bool is_pass_over_memory(const nest::Statement& loop) {
  const nest::Block& body = loop.body();
  return !nest::has_loop(body) && (has_own(body, nest::Kind::Store) || has_own(body, nest::Kind::Append));
}

}  // namespace

void Emitter::emit_lane_loop(const Statement& loop) {
  const Variations variations(program_, loop);
  lane_loop_ = &loop;
  variations_ = &variations;
  prefetches_ = code_.target().isa == Isa::Avx512 && is_pass_over_memory(loop);
  masks_.set_width(variations.mask_bits());
  const Value begin = scalar(loop.operands[0]);
  const Value end = scalar(loop.operands[1]);
  const auto outer = mapped(loop.accumulators, [&](Id id) { return variables_.at(id); });

  lanes_ = loop.lanes;
  Values totals = mapped(loop.neutrals, [&](Id neutral) { return vector(get(neutral)); });
  const auto tail_after = [&](Value first) {
    const Value length = code_.intrinsic("llvm.smax", {code_.sub(end, first), code_.i64(0)});
    return code_.add(first, code_.bit_and(length, code_.i64(-loop.lanes)));
  };
  if (loop.tail_lanes == 0) {
    run_trips(loop, begin, end, loop.lanes, true, totals);
  } else if (const Value head = trips_until_aligned(loop)) {
    const Value aligned = code_.intrinsic("llvm.smin", {code_.add(begin, head), end});
    const Value tail = tail_after(aligned);
    // The head and the tail share one copy of the code.
    count(code_.i64(0), code_.i64(2), 1, [&](Value side) {
      const Value is_head = code_.compare(LLVMIntEQ, side, code_.i64(0));
      run_trips(loop, code_.select(is_head, begin, tail), code_.select(is_head, aligned, end), loop.tail_lanes, true,
                totals);
      when(is_head, [&] { run_trips(loop, aligned, tail, loop.lanes, false, totals); });
    });
  } else {
    const Value tail = tail_after(begin);
    run_trips(loop, begin, tail, loop.lanes, false, totals);
    for (int half = loop.lanes / 2; half >= loop.tail_lanes && !totals.empty(); half /= 2) {
      const auto part = [&](int first) {
        return mapped(totals, [&](Value total) { return code_.slice(total, first, half); });
      };
      totals = combine(loop, part(0), part(half));
    }
    run_trips(loop, tail, end, loop.tail_lanes, true, totals);
  }
  if (!totals.empty()) {
    totals = combine_lanes(loop, totals);
    for (std::size_t k = 0; k < outer.size(); ++k) {
      totals[k] = lane_of({totals[k]}, code_.i64(0), program_[loop.accumulators[k]].type);
      variables_[loop.accumulators[k]] = outer[k];
    }
    totals = combine(loop, mapped(loop.accumulators, [&](Id id) { return read(id).value; }), totals);
    for (std::size_t k = 0; k < outer.size(); ++k) assign(loop.accumulators[k], {totals[k]});
  }
  lane_loop_ = nullptr;
  variations_ = nullptr;
}

/// How many trips come before a streaming store reaches the start of a cache line. Null if there is no such store, or
/// if moving the borders between vectors could change a total's bits.
Value Emitter::trips_until_aligned(const Statement& loop) {
  const nest::Block& body = loop.body();
  const auto store = std::find_if(body.begin(), body.end(), [&](const Statement& statement) {
    return statement.streaming != Id::None && variations_->of(statement.operands[1]).is_consecutive();
  });
  if (store == body.end() || !loop.accumulators.empty() || has_own(body, nest::Kind::Fold)) return nullptr;

  nest::IdSet needed{store->operands[1]};
  std::vector<const Statement*> indexing;
  for (auto statement = std::make_reverse_iterator(store); statement != body.rend(); ++statement) {
    if (std::none_of(statement->results.begin(), statement->results.end(), [&](Id id) { return needed.contains(id); }))
      continue;
    if (statement->kind != nest::Kind::Compute) return nullptr;
    needed.insert(statement->operands.begin(), statement->operands.end());
    indexing.insert(indexing.begin(), &*statement);
  }
  values_[loop.result()] = get(loop.operands[0]);
  for (const Statement* statement : indexing) emit(*statement);
  const ScalarType type = program_[store->operands[0]].type;
  const Value first = code_.convert(LLVMPtrToInt, address(get(store->operands[0]), type, scalar(store->operands[1])),
                                    code_.int_type(64));
  const Value bytes = code_.bit_and(code_.sub(code_.i64(0), first), code_.i64(kCacheLine - 1));
  return code_.select(scalar(store->streaming), code_.binary(LLVMUDiv, bytes, code_.i64(byte_size(type))),
                      code_.i64(0));
}

/// `totals` has a partial total for each lane, before and after.
void Emitter::run_trips(const Statement& loop, Value begin, Value end, int lanes, bool masked, Values& totals) {
  lanes_ = lanes;
  for (std::size_t k = 0; k < totals.size(); ++k) {
    declare({.kind = nest::Kind::Declare, .results = {loop.accumulators[k]}});
    assign(loop.accumulators[k], {totals[k]});
  }
  count(begin, end, lanes, [&](Value counter) {
    if (must_poll(program_, loop)) give_up_if_interrupted();
    Value mask = nullptr;
    if (masked) {
      const Value left = code_.intrinsic("llvm.smin", {code_.sub(end, counter), code_.i64(lanes)});
      const Value limit = code_.splat(code_.resize(left, variations_->mask_bits(), false), lanes);
      mask = masks_.compare(LLVMIntSLT, Code::ramp(Code::type_of(limit)), limit);
    }
    trips_mask_ = mask;
    values_[loop.result()] = {counter, code_.i64(1)};
    under_mask(mask, [&] { emit(loop.body()); });
  });
  totals = mapped(loop.accumulators, [&](Id id) { return read(id).value; });
  lanes_ = 1;
}

/// Runs a statement's combine block on every lane of the two sides.
Values Emitter::combine(const Statement& statement, const Values& left, const Values& right) {
  const int outer_lanes = std::exchange(lanes_, Code::lanes_of(left[0]));
  const Values sides = joined(left, right);
  for (std::size_t k = 0; k < sides.size(); ++k) values_[statement.params[k]] = {sides[k]};
  Values results;
  under_mask(nullptr, [&] {
    emit(statement.blocks.back());
    results = mapped(get(statement.blocks.back().back().operands), [&](const Emitted& value) { return vector(value); });
  });
  lanes_ = outer_lanes;
  return results;
}

/// Gives the total in every lane. No lane ever holds anything but a total of neighbours, so no check can misfire.
Values Emitter::combine_lanes(const Statement& statement, Values vectors) {
  for (int bit = Code::lanes_of(vectors[0]) / 2; bit > 0; bit /= 2) {
    const auto side = [&](int set) {
      return mapped(vectors, [&](Value value) {
        return code_.permute(value, nullptr, Code::lanes_of(value), [&](int lane) { return (lane & ~bit) | set; });
      });
    };
    vectors = combine(statement, side(0), side(bit));
  }
  return vectors;
}

bool Emitter::crosses_lanes(const Statement& statement) const {
  return lane_loop_ != nullptr && nest::is_own(lane_loop_->body(), statement);
}

void Emitter::fold(const Statement& statement) {
  const Emitteds before = mapped(statement.accumulators, [&](Id id) { return read(id); });
  const Emitteds sides = joined(before, get(statement.operands));
  for (std::size_t k = 0; k < sides.size(); ++k) values_[statement.params[k]] = sides[k];
  emit(statement.body());
  const Emitteds after = get(statement.body().back().operands);
  for (std::size_t k = 0; k < after.size(); ++k) {
    assign(statement.accumulators[k], after[k]);
    values_[statement.results[k]] = before[k];
    values_[statement.results[after.size() + k]] = after[k];
  }
}

/// Doubles the span that each lane has combined, by letting the upper half of each span take in the lower.
void Emitter::fold_across_lanes(const Statement& statement) {
  const std::size_t count = statement.operands.size();
  const Values neutrals = mapped(get(statement.neutrals), [&](const Emitted& value) { return vector(value); });
  Values prefixes(count);
  for (std::size_t k = 0; k < count; ++k)
    prefixes[k] = masks_.blend(active(), vector(get(statement.operands[k])), neutrals[k]);
  for (int half = 1; half < lanes_; half *= 2) {
    const auto end_of_lower_half = [&](int lane) { return (lane & half) != 0 ? (lane & -half) - 1 : lanes_ + lane; };
    Values lower(count);
    for (std::size_t k = 0; k < count; ++k)
      lower[k] = code_.permute(prefixes[k], neutrals[k], lanes_, end_of_lower_half);
    prefixes = combine(statement, lower, prefixes);
  }
  const Values carried = mapped(statement.accumulators, [&](Id id) { return vector(read(id)); });
  const Values after = combine(statement, carried, prefixes);
  for (std::size_t k = 0; k < count; ++k) {
    values_[statement.results[k]] = {
        code_.permute(after[k], carried[k], lanes_, [&](int lane) { return lane == 0 ? lanes_ : lane - 1; })};
    values_[statement.results[count + k]] = {after[k]};
    assign(statement.accumulators[k],
           {lane_of({after[k]}, code_.i64(lanes_ - 1), program_[statement.operands[k]].type)});
  }
}

}  // namespace weft::cpu
