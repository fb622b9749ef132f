#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <utility>

#include "cpu/code.hpp"
#include "cpu/masks.hpp"
#include "cpu/store_groups.hpp"
#include "cpu/variation.hpp"
#include "nest/nest.hpp"

namespace weft::cpu {

/// Turns loop nests into LLVM IR. Inside a For that has lanes, every statement runs for all of them at once, under a
/// mask wherever they may go different ways. Code runs only while at least one lane is active.
class Emitter {
 public:
  Emitter(Code& code, const nest::Program& program, Math math)
      : code_(code), masks_(code), program_(program), math_(math) {}

  Value kernel(const nest::Kernel& kernel);

 private:
  using Id = nest::Id;
  using Statement = nest::Statement;

  /// A scalar for a uniform value, a vector (for Bools, a mask) for a varying one, or the first lane's value and a
  /// stride.
  struct Emitted {
    Value value = nullptr;
    Value stride = nullptr;
    Value owner = nullptr;  ///< For storage, whose address is `value`: its runtime::Storage, or a null pointer.
    bool per_lane = false;  ///< For storage: each lane has its own elements, with the lanes innermost.
    Value mask = nullptr;   ///< For such storage: the lanes that it exists for.

    /// For an I64 that is a uniform `base` plus the 32-bit lanes `narrow`, which a gather takes as they are.
    Value narrow = nullptr;
    Value base = nullptr;

    /// For an I64 with a period: its first lanes, from which the others follow by `advance` for each period.
    Values phases;
    std::int64_t advance = 0;

    bool is_uniform() const { return stride == nullptr && Code::lanes_of(value) == 1; }
  };
  using Emitteds = std::vector<Emitted>;

  struct Variable {
    Value slot = nullptr;
    Value owner_slot = nullptr;
    Type type = nullptr;
    Value mask = nullptr;  ///< The lanes that it exists for. Under any other mask, an assignment must blend.
    bool dies_with_loop = false;
  };

  struct ScratchSlot {
    Value owner;
    Value bytes;
  };

  // Functions and variables (emitter.cpp).
  void begin_function(Value function, const nest::Function& source);
  void end_function();
  Value function_for(int callee);
  void define_function(int callee);
  Types storage_and_scalar_types(const nest::Ids& ids) const;
  Values storage_and_scalars(const nest::Ids& ids);
  void bind_all(const nest::Ids& ids, const std::function<Value(Type)>& next);
  Value to_word(Value value, ScalarType type);
  Value from_word(Value word, ScalarType type);
  void emit(const nest::Block& block);
  void emit(const Statement& statement);
  void declare(const Statement& statement);
  Emitted read(Id variable);
  void assign(Id variable, const Emitted& value);

  // Values and arithmetic (emit_values.cpp).
  Emitted get(Id id);
  Emitteds get(const nest::Ids& ids);
  Value scalar(Id id) { return get(id).value; }
  Value vector(const Emitted& value);
  Value lane_of(const Emitted& value, Value lane);
  Value lane_of(const Emitted& value, Value lane, ScalarType type);
  Value to_memory(const Emitted& value, ScalarType type, bool as_vector);
  Emitted compute(const Statement& statement);
  Value apply(const Statement& statement, const Values& operands);
  Emitted compute_periodic(const Statement& statement, const Emitteds& in, Variation pattern);
  Emitted compute_on_lanes(const Statement& statement, const Emitteds& in);
  Emitted compute_linear(const Statement& statement, const Emitteds& in);
  Emitted compute_on_masks(const Statement& statement, const Emitteds& in);
  Emitted compute_narrow(const Statement& statement, const Emitteds& in);
  Value linear_to_float(const Emitted& value, ScalarType type);

  // Control flow and failure (emit_control.cpp).
  Value active() { return mask_ != nullptr ? mask_ : masks_.full(lanes_); }
  Value active_and(Value mask) { return mask_ != nullptr ? masks_.both(mask_, mask) : mask; }
  void when(Value condition, const std::function<void()>& then, Odds odds = Odds::Unknown);
  Value either(Value condition, const std::function<Value()>& usual, const std::function<Value()>& rare);
  void under_mask(Value mask, const std::function<void()>& work);
  void count(Value begin, Value end, std::int64_t step, const std::function<void(Value)>& body);
  void for_each_lane(Value mask, const std::function<void(Value lane)>& body);
  /// A vector made a lane at a time, in a loop. Lanes outside the mask are 0.
  Value from_lanes(Value mask, Type type, const std::function<Value(Value lane)>& element);
  void emit_if(const Statement& branch);
  void emit_for(const Statement& loop);
  void emit_loop(const Statement& loop);
  void emit_check(const Statement& check);
  void emit_trace(const Statement& trace);
  void emit_call(const Statement& call);
  void store_details(Value address, const nest::Ids& details, Value lane);
  void fail_unless(Value condition, int message, const nest::Ids& details, const std::function<Value()>& lane = {});
  void give_up_unless(Value condition);
  void give_up_if_interrupted();

  // Loads and stores (emit_access.cpp).
  Value address(const Emitted& storage, ScalarType type, Value index);
  Emitted position_in(const Emitted& storage, const Emitted& index);
  Emitted load(const Statement& statement);
  Value load_dense(Value first, ScalarType type, std::int64_t stride);
  Value load_periodic(const Emitted& storage, ScalarType type, const Emitted& index, Value mask);
  void prefetch(const Statement& statement);
  void prefetch_after(Value first, ScalarType type, std::int64_t stride);
  Value load_masked(Value first, ScalarType type);
  Value gather_narrow(const Emitted& storage, ScalarType type, const Emitted& index);
  Value gather(const Emitted& storage, ScalarType type, const Emitted& index);
  void store(Id storage, const Emitted& index, const Emitted& value, Id streaming = Id::None);
  void store_rows(const StoreGroup& group);
  void store_consecutive(Value value, Value first, Id streaming);
  void scatter(const Emitted& storage, ScalarType type, const Emitted& index, Value value);
  bool has_masked_access(ScalarType type) const;

  // Storage (emit_storage.cpp).
  Value bytes_for(const Statement& allocation);
  Emitted allocate(const Statement& allocation);
  Emitted scratch(const Statement& allocation);
  Value data_of(Value owner);
  void release(Value owner);
  Value is_unique(Value owner);
  void sort(const Statement& statement);

  // Atomic updates, which never have lanes (emit_atomic.cpp).
  Emitted atomic(const Statement& statement);

  // The loop that has the lanes, and what crosses them (emit_lanes.cpp).
  void emit_lane_loop(const Statement& loop);
  Value trips_until_aligned(const Statement& loop);
  void run_trips(const Statement& loop, Value begin, Value end, int lanes, bool masked, Values& totals);
  Values combine(const Statement& statement, const Values& left, const Values& right);
  Values combine_lanes(const Statement& statement, Values vectors);
  bool crosses_lanes(const Statement& statement) const;
  void fold(const Statement& statement);
  void fold_across_lanes(const Statement& statement);

  // What a filter keeps (emit_append.cpp).
  void append_kept(const Statement& statement);
  int packed_lanes(ScalarType type) const;
  Value pack_kept(Value values, Value keep, Value kept_bits);
  Emitted tally(const Statement& statement);

  Code& code_;
  Masks masks_;
  const nest::Program& program_;
  Math math_;
  std::map<int, Value> functions_;
  std::vector<int> undefined_;

  // The function being emitted.
  std::unordered_map<Id, Emitted> values_;
  std::unordered_map<Id, Variable> variables_;
  std::map<Id, ScratchSlot> scratch_slots_;
  Value context_ = nullptr;
  Value interruption_ = nullptr;
  Block failed_ = nullptr;
  std::int64_t stack_left_ = 0;
  bool has_streamed_ = false;

  // The loop that has the lanes.
  const Statement* lane_loop_ = nullptr;
  const Variations* variations_ = nullptr;
  int lanes_ = 1;
  bool prefetches_ = false;

  /// Null if all lanes are active.
  Value mask_ = nullptr;
  /// The lanes that have a trip. Unlike the mask of a branch, it is mostly full.
  Value trips_mask_ = nullptr;
  /// The mask of the innermost loop that lanes leave one by one, and the mask that it began with.
  std::pair<Value, Value> loop_masks_;
};

}  // namespace weft::cpu
