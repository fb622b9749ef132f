#pragma once

#include "ir/copier.hpp"
#include "passes/measures.hpp"

namespace weft::passes {

/// Calls `visit` on each map or reduction that is not inside a kernel, and is small enough to exist twice.
template <class Visit>
void for_each_outer_nest(const ir::Module& module, const Visit& visit) {
  constexpr int kMostNodes = 400;
  const auto is_call = [](const ir::Node& node) { return node.kind == ir::Kind::Call; };
  const auto search = [&](const auto& self, ir::RegionId region) -> void {
    for (const ir::Id id : module[region].nodes) {
      const ir::Node& node = module[id];
      if (node.kind == ir::Kind::Generate || node.kind == ir::Kind::Reduce) {
        if (!node.ragged && node_count(module, node.regions[0]) <= kMostNodes &&
            !ir::holds_within(module, node, is_call))
          visit(id);
      } else if (!node.is_parallel() && node.kind != ir::Kind::Groups) {
        for (const ir::RegionId inner : node.regions) self(self, inner);
      }
    }
  };
  for (const ir::FunctionId function : ir::reachable_functions(module)) search(search, module[function].body);
}

/// Whether the value is made inside the form.
inline bool is_made_in(const ir::Module& module, ir::Id value, ir::Id form) {
  for (ir::RegionId region = module[value].home; region != ir::RegionId::None && module[region].owner != ir::Id::None;
       region = module[module[region].owner].home) {
    if (module[region].owner == form) return true;
  }
  return false;
}

/// Whether the node is a loop that a tile could be made around.
inline bool is_contraction(const ir::Node& node) { return node.kind == ir::Kind::Reduce || node.kind == ir::Kind::For; }

}  // namespace weft::passes
