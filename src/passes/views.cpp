#include "passes/views.hpp"

#include <unordered_set>

#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

constexpr int kHeaviestView = 40;
/// For an array that reads no other, such as iota.
constexpr int kHeaviestFormula = 6;

/// A nest of Generates, followed down to what gives one element.
struct Nest {
  std::vector<RegionId> bodies;
  Id innermost;  ///< A scalar, or an array from outside the nest.

  bool holds(const Node& node) const { return contains(bodies, node.home); }
};

Nest nest_of(const Module& module, Id array) {
  Nest nest{{}, array};
  while (module[nest.innermost].type.is_array() && (nest.bodies.empty() || nest.holds(module[nest.innermost]))) {
    const Node& form = module[producer_of(module, nest.innermost)];
    if (form.kind != Kind::Generate || form.ragged) break;
    nest.bodies.push_back(form.regions[0]);
    nest.innermost = module[form.regions[0]].results[module[nest.innermost].position];
  }
  return nest;
}

Ids retained_in(const Module& module, RegionId body) {
  Ids retained = module[body].nodes;
  const auto is_retained = [](const Node& node) { return node.retention != Retention::IfUsed; };
  std::erase_if(retained,
                [&](Id id) { return !holds_within(module, module[id], is_retained) || module[id].is_parallel(); });
  return retained;
}

bool is_view(const Module& module, const Nest& nest) {
  Ids pending{nest.innermost};
  for (const RegionId body : nest.bodies) append(pending, retained_in(module, body));
  std::unordered_set<Id> seen;
  int weight = 0;
  int loads = module[nest.innermost].type.is_array() ? 1 : 0;
  while (!pending.empty() && weight <= kHeaviestView) {
    const Id id = pending.back();
    pending.pop_back();
    const Node& node = module[id];
    if (!nest.holds(node) || node.kind == Kind::Param || !seen.insert(id).second) continue;
    const bool on_indices = node.kind == Kind::Scalar &&
                            (node.op == ScalarOp::Cast || !is_float(module[node.operands.back()].type.element));
    if (!on_indices && node.kind != Kind::Check && node.kind != Kind::Index) return false;
    loads += node.kind == Kind::Index ? 1 : 0;
    weight += weight_of(node);
    append(pending, node.operands);
  }
  // Work on a loaded value is real work, which only fusion may move.
  const Node& element = module[nest.innermost];
  const bool is_plain_load =
      element.kind != Kind::Scalar || (element.op == ScalarOp::Cast && module[element.operands[0]].kind == Kind::Index);
  return weight <= kHeaviestView && (loads == 0 ? weight <= kHeaviestFormula : loads == 1 && is_plain_load);
}

/// Copies just the nodes that one element needs.
class ElementCopier : public LoadKeeper {
 public:
  ElementCopier(Builder& builder, const Nest& nest) : LoadKeeper(builder.module(), builder), nest_(nest) {}

  Id element(const Ids& indices) {
    for (std::size_t axis = 0; axis < nest_.bodies.size(); ++axis) {
      bind(source[nest_.bodies[axis]].params[0], indices[axis]);
      lookup_all(retained_in(source, nest_.bodies[axis]));
    }
    return lookup(nest_.innermost);
  }

 private:
  Id lookup(Id id) override {
    if (nest_.holds(source[id]) && !is_bound(id)) visit(id);
    return Copier::lookup(id);
  }

  const Nest& nest_;
};

}  // namespace

Id index_through_views(Builder& builder, Id array, const Ids& indices) {
  if (indices.empty()) return array;
  const Module& module = builder.module();
  if (const auto first = module.constant(indices[0]);
      first && module[array].kind == Kind::Literal && first->bits < module[array].operands.size()) {
    return index_through_views(builder, module[array].operands[first->bits], drop(indices, 1));
  }
  const Nest nest = nest_of(module, array);
  if (nest.bodies.empty() || !is_view(module, nest)) return builder.index(array, indices);
  keep_index_checks(builder, indices, module, nest.bodies[0]);
  return index_through_views(builder, ElementCopier(builder, nest).element(indices), drop(indices, nest.bodies.size()));
}

}  // namespace weft::passes
