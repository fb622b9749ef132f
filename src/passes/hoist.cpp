// The builder moves out of a loop only what cannot fail. This moves the rest, under the condition that the loop runs.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/copier.hpp"
#include "ir/foreign.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// The nodes of a loop's body that no trip changes, if real work is among them.
Ids invariant_nodes(const Module& module, RegionId body, bool light_maps) {
  std::unordered_set<Id> invariant;
  Ids nodes;
  for (const Id id : module[body].nodes) {
    const Node& node = module[id];
    const Ids inputs = inputs_of(module, node);
    const auto is_fixed = [&](Id input) {
      return module[input].home != body || invariant.contains(producer_of(module, input));
    };
    const auto is_trace = [](const Node& inner) { return inner.kind == Kind::Trace; };
    if (std::all_of(inputs.begin(), inputs.end(), is_fixed) && !holds_within(module, node, is_trace) &&
        foreign_step_in(module, node) == nullptr) {
      invariant.insert(id);
      nodes.push_back(id);
    } else if (node.retention == Retention::Fence) {
      break;
    }
  }
  const auto is_work = [&](Id id) {
    const Node& node = module[id];
    return holds_within(module, node, repeats) &&
           (light_maps || node.kind != Kind::Generate || !is_light(module, node.regions[0]));
  };
  return std::any_of(nodes.begin(), nodes.end(), is_work) ? nodes : Ids();
}

class Hoister : public Copier {
 public:
  Hoister(const Module& module, Builder& builder, const std::unordered_map<Id, Ids>& invariants)
      : Copier(module, builder), invariants_(invariants) {}

 private:
  void rewrite(Id id) override {
    if (hoisted_.contains(id)) return;
    if (const auto found = invariants_.find(id); found != invariants_.end()) hoist(source[id], found->second);
    copy(id);
  }

  void rewrite_nodes(RegionId region) override {
    if (const auto fence = fences_.find(region); fence != fences_.end())
      builder.check(builder.boolean(true), fence->second, "", {}, Retention::Fence);
    Copier::rewrite_nodes(region);
  }

  /// With no trips, a hoisted array is an empty placeholder and a hoisted size check is not made. A fence keeps what
  /// relies on either inside the loop. It holds a result of the branch, so that the checks last as long as the loop.
  void hoist(const Node& loop, const Ids& nodes) {
    Ids values;
    for (const Id id : nodes) append(values, values_of(source, id));
    const auto compute = [&] {
      for (const Id id : nodes) visit(id);
      return joined(lookup_all(values), {builder.boolean(true)});
    };
    const auto skip = [&] {
      return joined(mapped(source_types(values), [&](Type type) { return placeholder(builder, type); }),
                    {builder.boolean(false)});
    };
    const Id has_trips = builder.scalar(ScalarOp::Lt, {builder.i64(0), lookup(loop.operands[0])});
    const Ids results = builder.if_else(has_trips, compute, skip);
    bind(values, take(results, values.size()));
    hoisted_.insert(nodes.begin(), nodes.end());
    if (std::ranges::any_of(nodes, [&](Id id) { return source[id].retention == Retention::Fence; })) {
      fences_[loop.regions[0]] = results.back();
    } else if (std::ranges::any_of(values, [&](Id value) { return source[value].type.is_array(); })) {
      fences_[loop.regions[0]] = builder.boolean(true);
    }
  }

  const std::unordered_map<Id, Ids>& invariants_;
  std::unordered_set<Id> hoisted_;
  std::unordered_map<RegionId, Id> fences_;  ///< For the body of a loop, the value that its fence holds.
};

}  // namespace

std::optional<Module> hoist_invariants(const Module& module, bool light_maps) {
  std::unordered_map<Id, Ids> invariants;
  for_each_node(module, [&](Id id) {
    if (!module[id].is_parallel() && module[id].kind != Kind::For) return;
    if (Ids nodes = invariant_nodes(module, module[id].regions[0], light_maps); !nodes.empty())
      invariants.emplace(id, std::move(nodes));
  });
  if (invariants.empty()) return std::nullopt;
  return rebuild<Hoister>(module, invariants);
}

}  // namespace weft::passes
