#pragma once

#include "ir/builder.hpp"
#include "ir/walk.hpp"

namespace weft::passes {

/// The rough cost of a node without its regions, in additions.
inline int weight_of(const ir::Node& node) {
  return node.kind == ir::Kind::Scalar ? cost_of(node.op, node.type.element) : 1;
}

/// The weight of every node in a region, at any depth, each counted once.
inline int weight_of(const ir::Module& module, ir::RegionId region) {
  int weight = 0;
  ir::for_each_node(module, region, [&](ir::Id id) { weight += weight_of(module[id]); });
  return weight;
}

inline int node_count(const ir::Module& module, ir::RegionId region) {
  int count = 0;
  ir::for_each_node(module, region, [&](ir::Id) { ++count; });
  return count;
}

/// Whether the node's work depends on sizes or data.
inline bool repeats(const ir::Node& node) {
  return (node.has_results() && node.kind != ir::Kind::If && !node.is_effect()) || node.kind == ir::Kind::Sort;
}

/// Up to this weight, work costs about as much as the memory traffic around it.
constexpr int kLightBody = 24;

/// Whether the body of a Generate does only a little arithmetic for each element.
inline bool is_light(const ir::Module& module, ir::RegionId body) {
  const auto is_heavy = [](const ir::Node& node) { return repeats(node) && node.kind != ir::Kind::Generate; };
  return !ir::any_node(module, body, is_heavy) && weight_of(module, body) <= kLightBody;
}

/// Whether nodes may not pass this one when they move up.
inline bool is_fence(const ir::Node& node) { return node.retention >= ir::Retention::Fence; }

/// Whether the node gives a changed version of an array, which is cheap only if it can write over that array.
inline bool writes_in_place(const ir::Node& node) {
  return node.kind == ir::Kind::Update || node.kind == ir::Kind::Accumulate;
}

/// A value of the type, for a place where one is needed and never read.
inline ir::Id placeholder(ir::Builder& builder, ir::Type type) {
  const ir::Id zero = builder.constant(Scalar::of_int(type.element, 0));
  return type.is_array() ? builder.view(builder.literal({zero}), builder.i64(0), ir::Ids(type.rank, builder.i64(0)))
                         : zero;
}

/// Visits every node of every function that can run.
template <class Visit>
void for_each_node(const ir::Module& module, const Visit& visit) {
  for (const ir::FunctionId function : ir::reachable_functions(module)) {
    ir::for_each_node(module, module[function].body, visit);
  }
}

/// Whether `test` holds for a node of a function that can run.
template <class Test>
bool any_node(const ir::Module& module, const Test& test) {
  for (const ir::FunctionId function : ir::reachable_functions(module)) {
    if (ir::any_node(module, module[function].body, test)) return true;
  }
  return false;
}

}  // namespace weft::passes
