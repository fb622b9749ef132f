#pragma once

#include <functional>

#include "ir/module.hpp"

namespace weft::ir {

/// Visits every node of a region in order, each before the nodes of its own regions.
template <class Visit>
void for_each_node(const Module& module, RegionId region, const Visit& visit) {
  for (const Id id : module[region].nodes) {
    visit(id);
    for (const RegionId inner : module[id].regions) for_each_node(module, inner, visit);
  }
}

/// Whether `test` holds for a node of the region, at any depth.
template <class Test>
bool any_node(const Module& module, RegionId region, const Test& test) {
  for (const Id id : module[region].nodes) {
    if (test(module[id])) return true;
    for (const RegionId inner : module[id].regions) {
      if (any_node(module, inner, test)) return true;
    }
  }
  return false;
}

/// Whether `test` holds for the node or for one inside it.
template <class Test>
bool holds_within(const Module& module, const Node& node, const Test& test) {
  if (test(node)) return true;
  for (const RegionId inner : node.regions) {
    if (any_node(module, inner, test)) return true;
  }
  return false;
}

/// What a node and its regions use from outside, each once, without constants.
Ids inputs_of(const Module& module, const Node& node);
/// What a finished region uses from outside, each once, without constants.
const Ids& free_values(const Module& module, RegionId region);

/// The operands that are arrays. Of an Accumulate or Groups, those are what it updates.
Ids array_operands(const Module& module, const Node& node);

/// The node that computes `id`: for a Result its form, otherwise `id` itself.
inline Id producer_of(const Module& module, Id id) {
  return module[id].kind == Kind::Result ? module[id].operands[0] : id;
}

/// The node's results, or the node itself if it has one value.
inline Ids values_of(const Module& module, Id node) {
  return module[node].has_results() ? module[node].results : Ids{node};
}

/// The form whose counter is the region's first parameter, or null.
inline const Node* counted_loop(const Module& module, RegionId region) {
  if (module[region].owner == Id::None) return nullptr;
  const Node& form = module[module[region].owner];
  const bool counts = region == form.regions[0] ? form.is_parallel() || form.kind == Kind::For
                                                : form.kind == Kind::Scan && region == form.regions[2];
  return counts ? &form : nullptr;
}

/// Whether the node is a fence that checks nothing.
inline bool is_bare_fence(const Node& node) { return node.kind == Kind::Check && node.text.empty(); }

/// The functions that the calls in `region` can lead to, directly or not.
std::vector<FunctionId> callees_of(const Module& module, RegionId region);
/// The entry point, then every function that it can lead to.
std::vector<FunctionId> reachable_functions(const Module& module);

}  // namespace weft::ir
