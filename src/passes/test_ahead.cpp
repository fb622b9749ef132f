// Interval arithmetic at run time: the least and greatest value of an index follow from those of the counters in it.

#include <unordered_map>

#include "passes/load_keeper.hpp"
#include "passes/passes.hpp"
#include "passes/versioning.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;
using enum ScalarOp;

namespace {

// With these limits no bound can overflow.
constexpr int kDeepest = 6;
constexpr std::int64_t kLargestFactor = std::int64_t{1} << 28;
constexpr std::int64_t kLargestTerm = kLargestFactor * kLargestFactor;

using ChecksByForm = std::unordered_map<Id, Ids>;

/// The count of the loop whose counter this is, or None.
Id count_of(const Module& module, const Node& node) {
  const Node* loop = node.kind == Kind::Param && node.position == 0 ? counted_loop(module, node.home) : nullptr;
  return loop != nullptr ? loop->operands[0] : Id::None;
}

bool has_bounds(const Module& module, Id id, Id form, int depth = 0) {
  const Node& node = module[id];
  if (node.type != Type{} || depth > kDeepest) return false;
  if (!is_made_in(module, id, form)) return true;
  const auto operand_has = [&](Id operand) { return has_bounds(module, operand, form, depth + 1); };
  if (node.kind == Kind::Check) return operand_has(node.operands[1]);
  if (const Id count = count_of(module, node); count != Id::None) return operand_has(count);
  const bool is_monotone = node.op == Add || node.op == Sub || node.op == Mul || node.op == Min || node.op == Max;
  return node.kind == Kind::Scalar && is_monotone &&
         std::all_of(node.operands.begin(), node.operands.end(), operand_has);
}

/// Collects the checks that every trip makes and that can be tested before the form. One under a branch may rely on it.
/// Returns whether any is in an inner reduction.
bool collect(const Module& module, RegionId region, Id form, bool in_contraction, Ids& checks) {
  bool pays = false;
  for (const Id id : module[region].nodes) {
    const Node& node = module[id];
    if (node.kind == Kind::Generate || is_contraction(node))
      pays = collect(module, node.regions[0], form, is_contraction(node), checks) || pays;
    if (node.kind != Kind::Check || is_fence(node) || module.constant(node.operands[0])) continue;
    const Node& condition = module[node.operands[0]];
    const auto is_bounded = [&](Id operand) { return has_bounds(module, operand, form); };
    const bool is_fixed = !is_made_in(module, node.operands[0], form);
    if (is_fixed || (condition.kind == Kind::Scalar && condition.op == InBounds &&
                     std::all_of(condition.operands.begin(), condition.operands.end(), is_bounded))) {
      checks.push_back(id);
      pays = pays || in_contraction;
    }
  }
  return pays;
}

class Tester : public LoadKeeper {
 public:
  Tester(const Module& module, Builder& builder, const ChecksByForm& checks)
      : LoadKeeper(module, builder), checks_(checks) {}

 private:
  struct Bounds {
    Id least;
    Id greatest;
  };

  void rewrite(Id id) override {
    const Node& node = source[id];
    if (contains(passing_, id)) return bind(id, lookup(node.operands[1]));
    const auto checks = checks_.find(id);
    if (checks == checks_.end()) return LoadKeeper::rewrite(id);
    form_ = id;
    all_pass_ = builder.boolean(true);
    for (const Id check : checks->second) test(source[check].operands[0]);
    const auto without = [&](Ids dropped) {
      passing_ = std::move(dropped);
      copy(id);
      return lookup_all(node.results);
    };
    bind(node.results, builder.if_else(
                           all_pass_, [&] { return without(checks->second); }, [&] { return without({}); }));
  }

  void need(Id condition) { all_pass_ = builder.scalar(And, {all_pass_, condition}); }

  void test(Id condition) {
    if (!is_made_in(source, condition, form_)) return need(lookup(condition));
    const Bounds index = bounds_of(source[condition].operands[0]);
    need(builder.scalar(Le, {builder.i64(0), index.least}));
    need(builder.scalar(Lt, {index.greatest, bounds_of(source[condition].operands[1]).least}));
  }

  Bounds within(Bounds bounds, std::int64_t limit) {
    for (const Id end : {bounds.least, bounds.greatest})
      need(builder.scalar(InBounds, {builder.scalar(Add, {end, builder.i64(limit)}), builder.i64(2 * limit)}));
    return bounds;
  }

  Bounds bounds_of(Id id) {
    const Node& node = source[id];
    if (!is_made_in(source, id, form_)) return within({lookup(id), lookup(id)}, kLargestTerm);
    if (node.kind == Kind::Check) return bounds_of(node.operands[1]);
    if (node.kind == Kind::Param)
      return {builder.i64(0), builder.scalar(Sub, {bounds_of(count_of(source, node)).greatest, builder.i64(1)})};
    const Bounds x = bounds_of(node.operands[0]);
    const Bounds y = bounds_of(node.operands[1]);
    const auto apply = [&](Id left, Id right) { return builder.scalar(node.op, {left, right}); };
    if (node.op == Sub) return {apply(x.least, y.greatest), apply(x.greatest, y.least)};
    if (node.op != Mul) return {apply(x.least, y.least), apply(x.greatest, y.greatest)};
    within(x, kLargestFactor);
    within(y, kLargestFactor);
    Bounds product{apply(x.least, y.least), apply(x.least, y.least)};
    for (const Id corner : {apply(x.least, y.greatest), apply(x.greatest, y.least), apply(x.greatest, y.greatest)})
      product = {builder.scalar(Min, {product.least, corner}), builder.scalar(Max, {product.greatest, corner})};
    return product;
  }

  const ChecksByForm& checks_;
  Id form_ = Id::None;
  Id all_pass_ = Id::None;
  Ids passing_;
};

}  // namespace

std::optional<Module> test_indices_ahead(const Module& module) {
  ChecksByForm checks;
  for_each_outer_nest(module, [&](Id form) {
    Ids found;
    if (collect(module, module[form].regions[0], form, false, found)) checks.emplace(form, std::move(found));
  });
  if (checks.empty()) return std::nullopt;
  return rebuild<Tester>(module, checks);
}

}  // namespace weft::passes
