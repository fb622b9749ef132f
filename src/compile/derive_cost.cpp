#include "compile/derive_cost.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "compile/cost_traffic.hpp"
#include "compile/cost_walk.hpp"
#include "cpu/target.hpp"
#include "cpu/variation.hpp"
#include "runtime/model.hpp"
#include "support/lists.hpp"

namespace weft::compile {

using nest::Id;
using nest::Kind;
using nest::Statement;
using runtime::Quantity;

namespace {

constexpr double kUnknownLength = 16;
constexpr double kCallsOfRecursion = 32;
/// Lanes that leave a loop early wait for the others.
constexpr double kDivergence = 1.5;
/// Index arithmetic mostly becomes part of an address.
constexpr double kAddressingShare = 0.1;
constexpr double kLoadLatency = 10;
constexpr double kGatherLatencyPerLane = 3;
constexpr double kOperationsToStartLanes = 6;
/// A processor runs ahead through this many trips, so that a short loop overlaps what follows it.
constexpr double kOverlappedTrips = 4;
/// The size that a device's groups are taken to have, unless the user chose one.
constexpr int kTypicalGroupSize = 256;

class KernelWalk : public CostWalk {
 public:
  KernelWalk(Facts& facts, const Statement& launch)
      : CostWalk(facts), launch_(launch), kernel_(program.kernels[launch.callee]), traffic_(terms) {}

  Amounts run() {
    bind_arguments();
    const Term width = kernel_.on_device ? start_groups() : start_chunks();
    terms.add(amounts_[Quantity::Item], width);
    terms.add(amounts_[Quantity::Width], width);
    walk(kernel_.function.body);
    traffic_.finish(amounts_);
    return std::move(amounts_);
  }

 private:
  static constexpr Loops kWorkItems = 2;

  void bind_arguments() {
    facts.row_length = terms.number(kUnknownLength);
    const nest::Ids params = drop(kernel_.function.params, nest::Kernel::kChunkParams);
    auto operand = static_cast<int>(launch_.operands.size() - params.size());
    for (const Id param : params) {
      const nest::Value& value = program[param];
      facts.set(param, {.typical = terms.input({operand++, value.type, value.is_storage}),
                        .array = value.is_storage ? param : Id::None});
      if (value.is_storage) largest_ = terms.max(largest_, elements_of(param));
    }
  }

  Term elements_of(Id storage) { return terms.times(1.0 / byte_size(program[storage].type), facts.typical(storage)); }

  Term start_chunks() {
    const Term count = terms.at_least(0, terms.input({0}));
    const nest::Ids& own = kernel_.function.params;
    const Term length = terms.min(count, terms.input({1}));
    const Term chunks = terms.at_least(1, terms.over(count, length));
    middle_index_ = terms.times(0.5, count);
    // The middle chunk stands for all, since the work may grow with the index.
    const Term begin = terms.times(length, terms.quotient(terms.minus(chunks, terms.number(1)), terms.number(2)));
    facts.set(own[0], {.typical = begin, .varies = bit(0)});
    facts.set(own[1], {.typical = terms.plus(begin, length), .varies = bit(0)});
    facts.set(own[2], {.typical = terms.number(0), .varies = bit(0)});
    enter(chunks);
    terms.add(amounts_[Quantity::Launch], terms.number(1));
    terms.add(amounts_[Quantity::Fork], terms.less(length, count));
    return chunks;
  }

  Term start_groups() {
    const Term groups = terms.at_least(0, terms.input({1}));
    const nest::Ids& own = kernel_.function.params;
    group_size_ = terms.number(kernel_.group_size > 0 ? kernel_.group_size : kTypicalGroupSize);
    const Term middle = terms.quotient(terms.minus(groups, terms.number(1)), terms.number(2));
    facts.set(own[0], {.typical = terms.number(0), .varies = kWorkItems, .near = kWorkItems});
    facts.set(own[1], {.typical = middle, .varies = bit(0)});
    facts.set(own[2], {group_size_});
    facts.group_size = own[2];
    enter(groups);
    enter(group_size_);
    terms.add(amounts_[Quantity::Launch], terms.min(groups, terms.number(1)));
    return weight;
  }

  void count(Quantity quantity, double amount) {
    terms.add(amounts_[quantity], weight, amount);
    busy_cycles_ += amount * runtime::typical_cycles(quantity);
  }

  /// What no trip of a loop changes is done ahead of it.
  void count_hoisted(Quantity quantity, double amount, Loops varies) {
    const std::size_t depth = std::max<std::size_t>(std::bit_width(varies), kernel_.on_device ? 2 : 1);
    if (depth >= levels.size()) return count(quantity, amount);
    terms.add(amounts_[quantity], levels[depth].weight_outside, amount);
  }

  bool is_in_lanes(Id id) const { return variations_ && !variations_->of(id).is_uniform(); }

  double registers_of(ScalarType type) const {
    static const int vector_bits = cpu::Target::host().vector_bits;
    return std::max(1.0, lanes_ * 8.0 * byte_size(type) / vector_bits);
  }

  Shares shares_of(const Statement& branch) override {
    const Id condition = branch.operands[0];
    count(Quantity::Arithmetic, 1);
    const Statement* test = facts.computation(condition);
    if (kernel_.on_device && test != nullptr && test->operands[0] == kernel_.function.params[0] &&
        (test->op == ScalarOp::Eq || test->op == ScalarOp::Lt)) {
      const Term items = test->op == ScalarOp::Eq ? terms.number(1) : facts.typical(test->operands[1]);
      const Term share = terms.min(terms.number(1), terms.at_least(0, terms.over(items, group_size_)));
      return {share, terms.negation(share)};
    }
    if (!facts[condition].is_guess) return CostWalk::shares_of(branch);
    if (is_in_lanes(condition)) return {terms.number(1), terms.number(1)};
    count(Quantity::Branch, 1);
    return CostWalk::shares_of(branch);
  }

  void walk_for(const Statement& loop) override {
    if (loop.lanes == 1) return CostWalk::walk_for(loop);
    variations_.emplace(program, loop);
    lanes_ = loop.lanes;
    CostWalk::walk_for(loop);
    variations_.reset();
    lanes_ = 1;
    // Masks are made for its ends, and the totals of the lanes are combined.
    count(Quantity::Arithmetic,
          kOperationsToStartLanes + 2 * std::log2(loop.lanes) * static_cast<double>(loop.accumulators.size()));
  }

  double repeat(const Statement& loop, Trips trips) override {
    if (loop.kind == Kind::For && loop.step == 1 && !kernel_.on_device &&
        loop.operands[0] == kernel_.function.params[0]) {
      Fact counter = facts[loop.result()];
      counter.typical = middle_index_;
      facts.set(loop.result(), counter);
    }
    if (loop.lanes > 1) {
      const int least = loop.tail_lanes > 0 ? loop.tail_lanes : loop.lanes;
      trips.count = terms.times(1.0 * least / loop.lanes, terms.pieces(trips.count, terms.number(least)));
    } else if (trips.is_guess && variations_) {
      trips.count = terms.times(kDivergence, trips.count);
      // Each assignment keeps the values of the lanes that have left.
      nest::for_each_statement(loop.body(), [&](const Statement& statement) {
        if (statement.kind != Kind::Assign) return;
        terms.add(amounts_[Quantity::Arithmetic], terms.times(weight, trips.count),
                  registers_of(program[statement.operands[0]].type));
      });
    }
    if (trips.is_guess) count(Quantity::Branch, 2);
    const Term all_trips = terms.times(weight, trips.count);
    const double busy_outside = std::exchange(busy_cycles_, 0);
    const double delay = CostWalk::repeat(loop, trips);
    if (!loop.unrolled) terms.add(amounts_[Quantity::Trip], all_trips);
    if (!nest::has_loop(loop.body()) && delay > busy_cycles_) {
      const Term waiting = terms.at_least(0, terms.minus(trips.count, terms.number(kOverlappedTrips)));
      terms.add(amounts_[Quantity::Stall], terms.times(weight, waiting), delay - busy_cycles_);
    }
    busy_cycles_ = busy_outside;
    return delay;
  }

  void visit(const Statement& statement) override {
    const nest::Ids& in = statement.operands;
    if (statement.kind == Kind::Compute) return count_computation(statement);
    for (const Id result : statement.results) {
      facts.set(result, {.typical = facts.row_length, .is_guess = true, .varies = bit(levels.size() - 1)});
    }
    switch (statement.kind) {
      case Kind::Load: return load(statement);
      case Kind::Store: return access(in[0], in[1], true);
      case Kind::Append:
        count(Quantity::Arithmetic, 4 * registers_of(program[in[0]].type));
        return count(Quantity::Access, registers_of(program[in[0]].type));
      case Kind::Atomic: access(in[0], in[1], true); return count(Quantity::Atomic, lanes_);
      case Kind::Fold:
        return count(Quantity::Arithmetic, 2 * registers_of(program[in[0]].type) * (1 + std::log2(lanes_)) *
                                               static_cast<double>(statement.body().size()));
      case Kind::Check:
      case Kind::Tally: return count(Quantity::Arithmetic, 1);
      case Kind::Barrier: return count(Quantity::Barrier, 1);
      case Kind::Allocate: return count(Quantity::Allocation, 1);
      case Kind::HasScratch: return facts.set(statement.result(), {terms.number(1)});
      case Kind::Call: return call(statement);
      default: return;
    }
  }

  void count_computation(const Statement& statement) {
    using enum ScalarOp;
    const Fact result = facts.compute(statement);
    const ScalarOp op = statement.op;
    const ScalarType type = program[statement.operands.back()].type;
    const bool is_vector = variations_ && variations_->of(statement.result()).kind == cpu::Variation::Kind::Varying;
    const double registers = is_vector ? registers_of(type) : 1;
    const auto add = [&](Quantity quantity, double amount) { count_hoisted(quantity, amount, result.varies); };
    const bool divides = op == Div || op == Rem || op == FloorDiv || op == FloorMod;
    if (divides && !is_float(type)) {
      if (terms.constant(facts.typical(statement.operands[1])) && !facts[statement.operands[1]].is_guess)
        return add(Quantity::Arithmetic, 4 * registers);
      return add(Quantity::IntegerDivide, is_vector ? lanes_ : 1);
    }
    if (op == Div || op == Sqrt) return add(Quantity::Divide, registers);
    if (cost_of(op, type) >= cost_of(Exp, type))
      return add(Quantity::Function, registers * cost_of(op, type) / cost_of(Exp, type));
    // It takes more than one instruction to pass NaN on.
    if (is_float(type) && (op == Min || op == Max)) add(Quantity::Arithmetic, 2 * registers);
    const bool is_addressing = !is_vector && type == ScalarType::I64 && op <= Mul;
    add(kernel_.on_device && type == ScalarType::F64 ? Quantity::Double : Quantity::Arithmetic,
        is_addressing ? kAddressingShare : registers * cost_of(op, type));
  }

  void load(const Statement& statement) {
    const Id storage = statement.operands[0];
    const Fact index = facts[statement.operands[1]];
    access(storage, statement.operands[1], false);
    // An array of lengths or offsets shares out the largest array.
    Term length = facts.row_length;
    if (facts[storage].array != Id::None && is_integer(program[storage].type)) {
      const Term share = terms.quotient(largest_, elements_of(storage));
      length = terms.select(terms.less(share, terms.number(2)), length, share);
    }
    const Loops varies = facts[storage].array != Id::None ? index.varies : index.varies | bit(levels.size() - 1);
    facts.set(statement.result(),
              {.typical = length,
               .is_guess = true,
               .is_loaded = true,
               .varies = varies,
               .delay = index.delay >= 0 ? index.delay + kLoadLatency + kGatherLatencyPerLane * (lanes_ - 1) : -1});
  }

  void access(Id storage, Id index_id, bool writes) {
    const Fact index = facts[index_id];
    const Fact array = facts[storage];
    const ScalarType type = program[storage].type;
    const bool is_wide = is_in_lanes(index_id) || is_in_lanes(storage);
    const bool by_lane = variations_ && (writes ? is_in_lanes(index_id) && !variations_->of(index_id).is_consecutive()
                                                : variations_->of(index_id).needs_gather());
    count(by_lane ? Quantity::LaneAccess : Quantity::Access, by_lane ? lanes_ : is_wide ? registers_of(type) : 1);
    if (array.array == Id::None) return;

    const Loops innermost = std::bit_floor(index.varies);
    Quantity pattern = writes ? Quantity::Written : Quantity::Read;
    if (index.is_loaded && (index.near & innermost) == 0) {
      pattern = Quantity::Random;
    } else if (kernel_.on_device ? (index.far & kWorkItems) != 0 : by_lane && (index.far & innermost) != 0) {
      pattern = Quantity::Strided;
    } else if ((index.far & innermost) != 0 || (by_lane && index.far != 0)) {
      pattern = Quantity::Hopping;
    }
    // The work-items of a group share what they all read.
    const bool is_shared = kernel_.on_device && (index.varies & kWorkItems) == 0 && !writes;
    Term passes = terms.number(1);
    for (std::size_t depth = 0; depth < levels.size() && (index.varies & bit(depth)) == 0; ++depth) {
      if (!kernel_.on_device || bit(depth) != kWorkItems) passes = terms.times(passes, levels[depth].trips);
    }
    traffic_.add(array, pattern, is_shared ? terms.over(weight, group_size_) : weight,
                 byte_size(type) * (is_wide ? lanes_ : 1), byte_size(type), passes);
  }

  void call(const Statement& statement) {
    count(Quantity::Branch, 1);
    if (!called_.insert(statement.callee).second) return;
    const nest::Function& function = program.kernel_functions[statement.callee];
    for (std::size_t k = 0; k < function.params.size(); ++k) {
      Fact argument = facts[statement.operands[k]];
      argument.is_guess = true;
      argument.varies |= bit(levels.size());
      facts.set(function.params[k], argument);
    }
    enter(terms.number(kCallsOfRecursion));
    walk(function.body);
    leave();
  }

  const Statement& launch_;
  const nest::Kernel& kernel_;
  Amounts amounts_;
  Traffic traffic_;
  Term largest_ = terms.number(0);  ///< The most elements in an argument.
  Term middle_index_ = Term::None;
  Term group_size_ = Term::None;
  std::optional<cpu::Variations> variations_;  ///< In the loop that has the lanes.
  int lanes_ = 1;
  double busy_cycles_ = 0;  ///< In the trip at hand.
  std::set<int> called_;
};

Amounts cost_of_sort(Terms& terms, ScalarType key, bool gives_order) {
  // Each thread of the runtime's sort takes this many keys or more.
  constexpr double kKeysPerThread = 1 << 15;
  const Term keys = terms.input({3});
  const Term width = terms.at_least(1, terms.times(1 / kKeysPerThread, keys));
  const double bytes = byte_size(key) + (gives_order ? 4 : 0);
  Amounts amounts;
  for (const Quantity quantity : {Quantity::SortedByte, Quantity::Read, Quantity::Written})
    terms.add(amounts[quantity], keys, bytes);
  terms.add(amounts[Quantity::Launch], terms.number(1));
  terms.add(amounts[Quantity::Fork], terms.less(terms.number(1), width));
  terms.add(amounts[Quantity::Footprint], keys, 2 * bytes);
  terms.add(amounts[Quantity::Width], width);
  return amounts;
}

}  // namespace

runtime::CostFormula derive_launch_cost(const nest::Program& program, const Statement& launch) {
  Terms terms;
  if (launch.kind == Kind::Sort)
    return terms.finish(cost_of_sort(terms, program[launch.operands[1]].type, launch.gives_order));
  Facts facts(program, terms);
  return terms.finish(KernelWalk(facts, launch).run());
}

}  // namespace weft::compile
