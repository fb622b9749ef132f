#include <algorithm>
#include <set>

#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "passes/prover.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;
using enum ScalarOp;

namespace {

class RangeAnalysis : public LoadKeeper {
 public:
  RangeAnalysis(const Module& module, Builder& builder) : LoadKeeper(module, builder), prover_(builder) {}

 private:
  void rewrite_nodes(RegionId region) override {
    const std::size_t outer = prover_.assumptions();
    if (source[region].owner == Id::None) function_body_ = builder.current_region();
    if (const Id owner = source[region].owner; owner != Id::None) {
      const Node& form = source[owner];
      if (form.kind == Kind::If) prover_.assume(lookup(form.operands[0]), region == form.regions[0]);
      if (counted_loop(source, region) != nullptr)
        prover_.add_counter(lookup(source[region].params[0]), lookup(form.operands[0]));
      for (std::size_t id = 1; form.kind == Kind::Groups && id < source[region].params.size(); ++id)
        prover_.add_counter(lookup(source[region].params[id]), lookup(form.operands[id - 1]));
    }
    LoadKeeper::rewrite_nodes(region);
    prover_.forget(outer);
  }

  void rewrite(Id id) override {
    const Node& node = source[id];
    if (node.kind == Kind::Check) return check(id);
    if (node.kind == Kind::If) {
      if (const auto known = decide(lookup(node.operands[0]))) {
        if (!keeps_counters(builder.i64(0), lookup_all(node.operands))) builder.fence();
        keep_checks(lookup_all(node.operands), {});
        return bind(node.results, expand(node.regions[*known ? 0 : 1], {}));
      }
    }
    if (node.kind == Kind::Scalar && node.operands.size() > 1) {
      const Ids operands = lookup_all(node.operands);
      const Id simpler = simplified(node.op, operands);
      if (simpler != Id::None && keeps_counters(simpler, operands)) {
        keep_checks(node.op == Select ? take(operands, 1) : operands, {simpler});
        return bind(id, simpler);
      }
    }
    LoadKeeper::rewrite(id);
  }

  void check(Id id) {
    const Node& node = source[id];
    const Ids operands = lookup_all(node.operands);
    if (source.constant(node.operands[0])) return copy(id);
    if (decide(operands[0]) == true || guards_positive_divisor(operands)) {
      const bool guards_value = node.retention != Retention::Fence;
      if (!keeps_counters(guards_value ? operands[1] : builder.i64(0), {operands[0], operands[1]})) builder.fence();
      keep_checks({operands[0]}, guards_value ? Ids{operands[1]} : Ids());
      if (node.retention == Retention::WithRegion) builder.retain_checks(checks_in(builder.module(), {operands[1]}));
      return bind(id, operands[1]);
    }
    // Learnt first, since the builder rewrites what the check compares once it has passed.
    if (node.retention == Retention::Fence) prover_.assume(operands[0], true);
    copy(id);
  }

  /// A proof holds only once the checks in its claim have passed, also those that no value will use any more.
  void keep_checks(const Ids& claim, const Ids& still_used) {
    const Ids used = checks_in(builder.module(), still_used);
    for (const Id check : checks_in(builder.module(), claim)) {
      if (!contains(used, check)) stay_behind(builder, check);
    }
  }

  /// An index that no longer mentioned a loop's counter would take its load out of that loop, which may have no trips.
  bool keeps_counters(Id simpler, const Ids& operands) const {
    if (builder.type(simpler) != Type{}) return true;
    const auto all = roots_of(operands);
    return all && all == roots_of({simpler});
  }

  /// The values of inner regions that these are worked out from. Nothing if that would take long to find.
  std::optional<std::set<Id>> roots_of(Ids pending) const {
    constexpr std::size_t kMostNodes = 64;
    std::set<Id> seen;
    std::set<Id> roots;
    while (!pending.empty()) {
      const Id id = pending.back();
      pending.pop_back();
      const Node& node = builder[id];
      if (node.home == RegionId::None || node.home == function_body_ || !seen.insert(id).second) continue;
      if (seen.size() > kMostNodes) return std::nullopt;
      if (node.kind == Kind::Scalar) append(pending, node.operands);
      if (node.kind != Kind::Scalar && node.kind != Kind::Size) roots.insert(id);
    }
    return roots;
  }

  /// A check for division by zero has the dividend as a detail.
  bool guards_positive_divisor(const Ids& check) const {
    const Node& condition = builder[check[0]];
    return check.size() == 3 && condition.kind == Kind::Scalar && condition.op == Ne && are_indices(drop(check, 1)) &&
           condition.operands[0] == check[1] && builder.module().constant(condition.operands[1]) == Scalar{} &&
           prover_.is_positive_divisor(check[2], check[1]);
  }

  bool are_indices(const Ids& values) const {
    return std::all_of(values.begin(), values.end(), [&](Id id) { return builder.type(id) == Type{}; });
  }

  /// Conditions are decided where they are used, since they are built as far out as can be, where less is known.
  std::optional<bool> decide(Id condition, int depth = 0) const {
    constexpr int kDeepest = 4;
    const Node& node = builder[condition];
    if (node.kind == Kind::Constant) return node.constant.bits != 0;
    if (node.kind != Kind::Scalar || depth == kDeepest) return std::nullopt;
    const Id x = node.operands.front();
    const Id y = node.operands.back();
    if (node.op == Not) return negated(decide(x, depth + 1));
    if (node.op == And || node.op == Or) {
      const auto left = decide(x, depth + 1);
      const auto right = decide(y, depth + 1);
      const bool decisive = node.op == Or;
      if (left == decisive || right == decisive) return decisive;
      return left && right ? left : std::nullopt;
    }
    return is_predicate(node.op) && are_indices(node.operands) ? compare(node.op, x, y) : std::nullopt;
  }

  static std::optional<bool> negated(std::optional<bool> value) { return value ? std::optional(!*value) : value; }

  std::optional<bool> compare(ScalarOp op, Id x, Id y) const {
    if (op == Ne) return negated(compare(Eq, x, y));
    if (op == Le) return negated(compare(Lt, y, x));
    if (op == Eq) {
      if (prover_.at_most(x, y, 1) || prover_.at_most(y, x, 1)) return false;
      return prover_.sum_of(x) == prover_.sum_of(y) ? std::optional(true) : std::nullopt;
    }
    if (prover_.at_most(x, y, 1) && (op == Lt || prover_.is_not_negative(prover_.sum_of(x)))) return true;
    return op == Lt && prover_.at_most(y, x) ? std::optional(false) : std::nullopt;
  }

  Id simplified(ScalarOp op, const Ids& operands) {
    if (op == Select) {
      const auto known = decide(operands[0]);
      return known ? operands[*known ? 1 : 2] : Id::None;
    }
    if (!are_indices(operands)) return Id::None;
    const Id x = operands[0];
    const Id y = operands[1];
    switch (op) {
      case Min: return prover_.at_most(x, y) ? x : prover_.at_most(y, x) ? y : Id::None;
      case Max: return prover_.at_most(x, y) ? y : prover_.at_most(y, x) ? x : Id::None;
      case Rem:
      case FloorMod: return compare(InBounds, x, y) == true ? x : Id::None;
      case Div:
      case FloorDiv: return compare(InBounds, x, y) == true ? builder.i64(0) : Id::None;
      default: return Id::None;
    }
  }

  Prover prover_;
  RegionId function_body_ = RegionId::None;
};

}  // namespace

Module analyse_ranges(const Module& module) { return rebuild<RangeAnalysis>(module); }

}  // namespace weft::passes
