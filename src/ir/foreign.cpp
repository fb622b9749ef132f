#include "ir/foreign.hpp"

#include <fmt/core.h>

#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::ir {
namespace {

const Node* step_among(const Module& module, const std::vector<RegionId>& regions) {
  const Node* found = nullptr;
  const auto is_step = [&](const Node& node) { return (found = node.kind == Kind::Foreign ? &node : nullptr); };
  for (const RegionId region : regions) {
    if (any_node(module, region, is_step)) return found;
    for (const FunctionId callee : callees_of(module, region)) {
      if (any_node(module, module[callee].body, is_step)) return found;
    }
  }
  return nullptr;
}

}  // namespace

std::vector<ForeignValue> foreign_values(const Node& step) {
  std::size_t size = step.operands.size();
  for (const Type result : step.types) size -= result.rank;
  std::size_t operand = 0;
  std::vector<ForeignValue> values;
  while (operand < step.foreign->first_argument()) values.push_back({.operand = operand++});
  for (const auto& argument : step.foreign->arguments) {
    values.push_back({argument.role, argument.element, argument.role == Role::Out ? size : operand++, argument.rank});
    if (argument.is_result()) size += argument.rank;
  }
  return values;
}

const Node* foreign_step_in(const Module& module, const Node& node) {
  if (node.kind == Kind::Foreign) return &node;
  return node.kind == Kind::Call ? foreign_step_in(module, node.callee) : step_among(module, node.regions);
}

const Node* foreign_step_in(const Module& module, FunctionId function) {
  return step_among(module, {module[function].body});
}

bool has_effects(const Module& module, const Node& node) {
  const auto is_effect = [](const Node& inner) { return inner.kind == Kind::Foreign && inner.results.empty(); };
  return holds_within(module, node, [&](const Node& inner) {
    if (inner.kind != Kind::Call) return is_effect(inner);
    const auto functions = joined({inner.callee}, callees_of(module, module[inner.callee].body));
    return std::ranges::any_of(functions, [&](FunctionId id) { return any_node(module, module[id].body, is_effect); });
  });
}

void require_foreign_steps_outside_kernels(const Module& module) {
  if (foreign_step_in(module, FunctionId::Entry) == nullptr) return;
  for (const FunctionId function : reachable_functions(module)) {
    for_each_node(module, module[function].body, [&](Id id) {
      const Node& form = module[id];
      const bool is_kernel = form.kind == Kind::Groups || (form.is_parallel() && form.kind != Kind::Generate);
      const Node* step = is_kernel ? foreign_step_in(module, form) : nullptr;
      if (step == nullptr) return;
      fail_at(
          step->site,
          fmt::format("the foreign step '{}' cannot run inside the {}{}; it may stand in loops, branches, recursion "
                      "and maps, so work out its results before",
                      step->foreign->code.name, form.kind == Kind::Groups ? "work-group kernel" : "operation",
                      form.site ? " at " + position_of(*form.site) : ""));
    });
  }
}

}  // namespace weft::ir
