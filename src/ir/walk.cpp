#include "ir/walk.hpp"

#include <unordered_set>

#include "support/lists.hpp"

namespace weft::ir {

namespace {

class FreeValues {
 public:
  explicit FreeValues(const Module& module) : module_(module) {}

  void visit(const Node& node) {
    note(node.operands);
    for (const RegionId region : node.regions) visit(region);
  }

  void visit(RegionId region) {
    inside_.insert(region);
    for (const Id id : module_[region].nodes) visit(module_[id]);
    note(module_[region].results);
  }

  Ids found;

 private:
  void note(const Ids& values) {
    for (const Id id : values) {
      const RegionId home = module_[id].home;
      if (home != RegionId::None && !inside_.contains(home) && seen_.insert(id).second) found.push_back(id);
    }
  }

  const Module& module_;
  std::unordered_set<RegionId> inside_;
  std::unordered_set<Id> seen_;
};

}  // namespace

Ids inputs_of(const Module& module, const Node& node) {
  FreeValues values(module);
  values.visit(node);
  return std::move(values.found);
}

Ids free_values(const Module& module, RegionId region) {
  FreeValues values(module);
  values.visit(region);
  return std::move(values.found);
}

std::vector<FunctionId> callees_of(const Module& module, RegionId region) {
  std::vector<FunctionId> found;
  std::vector<bool> seen(module.functions.size());
  const auto note_call = [&](Id id) {
    const Node& node = module[id];
    if (node.kind != Kind::Call || seen[slot(node.callee)]) return;
    seen[slot(node.callee)] = true;
    found.push_back(node.callee);
  };
  for_each_node(module, region, note_call);
  for (std::size_t next = 0; next < found.size(); ++next) {  // NOLINT(modernize-loop-convert): `found` grows
    for_each_node(module, module[found[next]].body, note_call);
  }
  return found;
}

std::vector<FunctionId> reachable_functions(const Module& module) {
  return joined({FunctionId::Entry}, callees_of(module, module[FunctionId::Entry].body));
}

}  // namespace weft::ir
