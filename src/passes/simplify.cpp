#include <algorithm>
#include <cmath>
#include <map>

#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "passes/views.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// Working out both sides is quicker than a branch up to about this weight.
constexpr int kHeaviestSelect = 24;
constexpr std::size_t kLongestSelectChain = 4;

/// Whether a value is followed round a form that may fail. Inside a loop it may be, since the loop's results still lead
/// to the form.
enum class Checks : std::uint8_t { Kept, Ignored };

class Simplifier : public LoadKeeper {
 public:
  Simplifier(const Module& module, Builder& builder, Math math) : LoadKeeper(module, builder), math_(math) {}

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (node.kind == Kind::Index) {
      keep_guards_of(drop(node.operands, 1));
      return bind(id, index(lookup(node.operands[0]), lookup_all(drop(node.operands, 1))));
    }
    if (node.kind == Kind::If && is_cheap_branch(node)) return select(node);
    if (node.kind == Kind::Scalar && math_ == Math::Fast && is_float(node.type.element)) {
      if (const Id simpler = with_fast_math(node); simpler != Id::None) return bind(id, simpler);
    }
    LoadKeeper::rewrite(id);
  }

  Id lookup(Id id) override { return Copier::lookup(origin(id)); }

  /// The earlier value that `id` always equals, because a branch or loop only passes it through.
  Id origin(Id id) {
    const Node& node = source[id];
    if (node.kind != Kind::Param) {
      const Id passed = passed_through(id, Checks::Kept);
      return passed == id ? id : origin(passed);
    }
    const Id owner = source[node.home].owner;
    if (owner == Id::None) return id;
    const Node& form = source[owner];
    const int state = node.position - (form.kind == Kind::For ? 1 : 0);
    const bool is_state = (form.kind == Kind::For || form.kind == Kind::While) && state >= 0;
    return is_state && is_unchanged(form, state, Checks::Ignored) ? origin(form.operands[node.position]) : id;
  }

  bool is_unchanged(const Node& loop, int state, Checks checks) {
    const Region& body = source[loop.regions.back()];
    return passed_through(body.results[state], checks) == body.params[state + (loop.kind == Kind::For ? 1 : 0)];
  }

  /// As `origin`, but stopping at a loop's parameters.
  Id passed_through(Id id, Checks checks) {
    if (source[id].kind != Kind::Result) return id;
    if (const auto known = passed_.find({id, checks}); known != passed_.end()) return known->second;
    const Node& form = source[source[id].operands[0]];
    const Id value = given_back(form, source[id].position, checks);
    return passed_[{id, checks}] = value != id && checks == Checks::Kept && may_fail(form) ? id : value;
  }

  /// What the form gives back unchanged as one of its results, or else that result.
  Id given_back(const Node& form, int position, Checks checks) {
    if (form.kind == Kind::If) {
      const Id yes = passed_through(source[form.regions[0]].results[position], checks);
      if (yes == passed_through(source[form.regions[1]].results[position], checks)) return yes;
    } else if ((form.kind == Kind::For || form.kind == Kind::While) && is_unchanged(form, position, checks)) {
      return passed_through(form.operands[position + (form.kind == Kind::For ? 1 : 0)], checks);
    }
    return form.results[position];
  }

  /// Its checks run only while one of its results is used.
  bool may_fail(const Node& form) const {
    return holds_within(source, form, [](const Node& node) {
      return node.kind == Kind::Check && node.retention != Retention::IfUsed && !is_bare_fence(node);
    });
  }

  Id index(Id array, const Ids& indices) {
    const Node& list = builder[array];
    if (list.kind != Kind::Literal || list.type.rank > 1 || list.operands.size() > kLongestSelectChain) {
      return index_through_views(builder, array, indices);
    }
    builder.retain_checks(checks_in(builder.module(), indices));
    Id element = list.operands.back();
    for (auto k = static_cast<std::int64_t>(list.operands.size()) - 2; k >= 0; --k) {
      const Id is_this = builder.scalar(ScalarOp::Eq, {indices[0], builder.i64(k)});
      element = builder.scalar(ScalarOp::Select, {is_this, list.operands[k], element});
    }
    return element;
  }

  bool is_cheap_branch(const Node& branch) const {
    const auto has_arrays = [&](const Node& node) {
      return std::any_of(node.results.begin(), node.results.end(), [&](Id id) { return source[id].type.is_array(); });
    };
    int weight = 0;
    return !holds_within(source, branch, [&](const Node& node) {
      weight += weight_of(node);
      return (node.kind != Kind::Scalar && node.kind != Kind::If) || has_arrays(node) || weight > kHeaviestSelect;
    });
  }

  void select(const Node& branch) {
    const Id condition = lookup(branch.operands[0]);
    const Ids yes = expand(branch.regions[0], {});
    const Ids no = expand(branch.regions[1], {});
    for (std::size_t k = 0; k < yes.size(); ++k) {
      bind(branch.results[k], builder.scalar(ScalarOp::Select, {condition, yes[k], no[k]}));
    }
  }

  Id with_fast_math(const Node& node) {
    if (node.operands.size() != 2) return Id::None;
    Id x = lookup(node.operands[0]);
    Id y = lookup(node.operands[1]);
    if (is_commutative(node.op) && builder.module().constant(x)) std::swap(x, y);
    const auto constant = builder.module().constant(y);
    if (!constant || builder.module().constant(x)) return Id::None;
    const double number = constant->as_float();
    if (node.op == ScalarOp::Mul && number == 0) return y;
    if (node.op == ScalarOp::Add && number == 0) return x;
    constexpr double kLargestDivisor = 1e30;
    if (node.op != ScalarOp::Div || !(std::fabs(number) < kLargestDivisor && std::fabs(number) > 1 / kLargestDivisor)) {
      return Id::None;
    }
    return builder.scalar(ScalarOp::Mul, {x, builder.constant(Scalar::of_float(constant->type, 1 / number))});
  }

  Math math_;
  std::map<std::pair<Id, Checks>, Id> passed_;
};

}  // namespace

Module simplify(const Module& module, Math math) { return rebuild<Simplifier>(module, math); }

}  // namespace weft::passes
