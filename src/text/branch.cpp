#include "text/branch.hpp"

#include <fmt/format.h>

#include "text/literals.hpp"
#include "text/operators.hpp"

namespace weft::text {
namespace {

using Kind = Term::Kind;
using Flow = ir::Builder::Flow;
using ScopeKind = Stage::Scope::Kind;

ir::Ids add_if(ir::Builder& builder, TermPtr condition, ir::RegionId then, ir::RegionId otherwise) {
  return builder.add_form({.kind = ir::Kind::If}, {condition->data.leaf}, {then, otherwise});
}

/// Stages one `if`.
///
/// Neither region can end before the other's term is known, since that decides the types of literals. So the second
/// region is built while the first is still open. A literal or function that leaves the `if` may refer to values made
/// inside it; those become further results, for which the other side gives placeholders.
class Branch {
 public:
  Branch(Stage& stage, TermPtr condition) : stage_(stage), builder_(stage.builder), condition_(condition) {}

  TermPtr build(const TermThunk& then, const TermThunk& otherwise) {
    const ir::RegionId outer = builder_.current_region();
    builder_.region(Flow::Branch, {}, [&](const ir::Ids&) {
      evaluate(sides_[0], then);
      builder_.build_in(outer, [&] {
        builder_.region(Flow::Branch, {}, [&](const ir::Ids&) {
          evaluate(sides_[1], otherwise);
          plan(sides_[0].term, sides_[1].term);
          return results_of(1);
        });
      });
      return results_of(0);
    });
    const ir::Ids results = add_if(builder_, condition_, sides_[0].region, sides_[1].region);
    joined_ = ops::assemble(types_, results);
    std::size_t next = meetings_.size();
    for (Side& side : sides_) {
      for (const TermPtr exported : side.exports) side.outside[exported] = stage_.terms.data(joined_[next++]);
    }
    return join(sides_[0].term, sides_[1].term);
  }

 private:
  struct Side {
    ir::RegionId region = ir::RegionId::None;
    std::size_t first_serial = 0;  ///< Older terms were made outside the branch.
    TermPtr term = nullptr;
    TermList exports;
    std::unordered_set<TermPtr> searched;
    std::unordered_map<TermPtr, TermPtr> outside;  ///< What each term becomes after the `if`.
  };

  enum class Meeting : std::uint8_t { Same, PartByPart, Later, Now };

  static Meeting meeting_of(TermPtr then, TermPtr otherwise) {
    if (then == otherwise) return Meeting::Same;
    if (!parts_like(otherwise, then).empty()) return Meeting::PartByPart;
    if (then->is_function() && otherwise->is_function()) return Meeting::Later;
    const bool stays_literal = then->is_literal() && otherwise->is_literal() &&
                               then->sketch.is_array() == otherwise->sketch.is_array() &&
                               is_open(merge(then->sketch, otherwise->sketch));
    return stays_literal ? Meeting::Later : Meeting::Now;
  }

  void evaluate(Side& side, const TermThunk& thunk) {
    const SiteKeeper keeper(builder_);
    const Stage::Scope scope(stage_, ScopeKind::Branch);
    side.region = builder_.current_region();
    side.first_serial = stage_.terms.count();
    side.term = thunk();
  }

  [[noreturn]] void fail_mismatch() const {
    stage_.fail(fmt::format("the branches of an 'if' must have one type, but these give {} and {}",
                            describe(sides_[0].term), describe(sides_[1].term)));
  }

  void plan(TermPtr then, TermPtr otherwise) {
    switch (meeting_of(then, otherwise)) {
      case Meeting::Same: break;
      case Meeting::PartByPart: {
        const TermList others = parts_like(otherwise, then);
        for (std::size_t position = 0; position < others.size(); ++position)
          plan(then->parts[position], others[position]);
        break;
      }
      case Meeting::Later:
        find_exports(sides_[0], then);
        find_exports(sides_[1], otherwise);
        break;
      case Meeting::Now:
        if (then->kind == otherwise->kind && (then->kind == Kind::String || then->kind == Kind::Edge)) {
          stage_.fail(fmt::format("an 'if' cannot choose {}, which must be a constant", describe(then)));
        }
        if (!then->is_data || !otherwise->is_data) fail_mismatch();
        meetings_.push_back({then, otherwise});
    }
  }

  void find_exports(Side& side, TermPtr term) {
    if (term->innermost != side.region || !side.searched.insert(term).second) return;
    stage_.require_stack();
    if (term->kind == Kind::Data) side.exports.push_back(term);
    for (const TermPtr part : term->parts) find_exports(side, part);
  }

  /// Called for the second side first, which fixes the types.
  ir::Ids results_of(std::size_t which) {
    const Stage::Scope scope(stage_, ScopeKind::Branch);
    ops::Values values;
    for (const std::array<TermPtr, 2>& terms : meetings_) {
      values.push_back(settle(stage_, terms[which], merge(sketch_of(terms[0]), sketch_of(terms[1]))));
    }
    for (const Side& side : sides_) {
      for (const TermPtr exported : side.exports) {
        values.push_back(&side == &sides_[which] ? exported->data
                                                 : placeholder(builder_, default_type(exported->sketch)));
      }
    }
    for (std::size_t position = 0; position < values.size(); ++position) {
      const ops::ValueType type = ops::type_of(builder_, values[position]);
      if (which == 1) types_.push_back(type);
      if (!ops::same_type(type, types_[position])) fail_mismatch();
      values[position] = ops::conform(builder_, "a branch", values[position], types_[position]);
    }
    return ops::leaves(values);
  }

  TermPtr join(TermPtr then, TermPtr otherwise) {
    const Meeting meeting = meeting_of(then, otherwise);
    if (meeting == Meeting::Same) return then;
    if (meeting == Meeting::Now) return stage_.terms.data(joined_[next_meeting_++]);
    if (meeting == Meeting::Later) {
      return stage_.terms.make(
          {then->is_function() ? Kind::Either : Kind::Pick, {condition_, carry_out(0, then), carry_out(1, otherwise)}});
    }
    TermList parts = parts_like(otherwise, then);
    for (std::size_t position = 0; position < parts.size(); ++position) {
      parts[position] = join(then->parts[position], parts[position]);
    }
    return stage_.terms.with_parts(then, std::move(parts));
  }

  TermPtr carry_out(std::size_t which, TermPtr term) {
    Side& side = sides_[which];
    const bool needs_guard = term->has_risk && term->serial >= side.first_serial;
    if (term->innermost != side.region && !needs_guard) return term;
    stage_.require_stack();
    if (const auto known = side.outside.find(term); known != side.outside.end()) return known->second;
    const TermPtr step = term->kind == Kind::Guarded ? term->parts[1] : term;
    TermList parts;
    for (const TermPtr part : step->parts) parts.push_back(carry_out(which, part));
    TermPtr result = stage_.terms.with_parts(step, std::move(parts));
    if (step->risky_in != 0) {
      ir::Id guard = condition_->data.leaf;
      if (which == 1) guard = builder_.scalar(ScalarOp::Not, {guard});
      if (step != term) guard = builder_.scalar(ScalarOp::And, {guard, carry_out(which, term->parts[0])->data.leaf});
      result = stage_.terms.make({Kind::Guarded, {stage_.terms.scalar(guard), result}});
    }
    return side.outside[term] = result;
  }

  Stage& stage_;
  ir::Builder& builder_;
  TermPtr condition_;
  std::array<Side, 2> sides_;
  std::vector<std::array<TermPtr, 2>> meetings_;  ///< The pairs that become results.
  std::vector<ops::ValueType> types_;             ///< Of those, then of the exports.
  ops::Values joined_;
  std::size_t next_meeting_ = 0;
};

}  // namespace

TermPtr branch(Stage& stage, TermPtr condition, const TermThunk& then, const TermThunk& otherwise) {
  if (condition->is_scalar(ScalarType::Bool)) return Branch(stage, condition).build(then, otherwise);
  stage.fail(fmt::format("the condition of an 'if' must be a bool, but is {}{}", describe(condition),
                         condition->sketch.is_array() ? "; 'where' chooses element by element" : ""));
}

TermPtr short_circuit(Stage& stage, bool is_and, TermPtr left, const TermThunk& right) {
  ir::Builder& builder = stage.builder;
  bool is_scalar = false;
  const ir::RegionId undecided = builder.region(Flow::Branch, {}, [&](const ir::Ids&) {
    const SiteKeeper keeper(builder);
    const Stage::Scope scope(stage, ScopeKind::Branch);
    const TermPtr term = right();
    is_scalar = term->is_scalar(ScalarType::Bool);
    return is_scalar ? ir::Ids{term->data.leaf} : ir::Ids{};
  });
  if (!is_scalar) return nullptr;
  const ir::RegionId decided =
      builder.region(Flow::Branch, {}, [&](const ir::Ids&) { return ir::Ids{builder.boolean(!is_and)}; });
  return stage.terms.scalar(add_if(builder, left, is_and ? undecided : decided, is_and ? decided : undecided)[0]);
}

}  // namespace weft::text
