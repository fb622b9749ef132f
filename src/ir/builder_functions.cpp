// Recursive functions, and turning the values that they capture into parameters.

#include "ir/builder.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::ir {

namespace {

void substitute(Module& module, RegionId region, const std::unordered_map<Id, Id>& replacements) {
  const auto replace = [&](Ids& values) {
    for (Id& value : values) {
      if (const auto found = replacements.find(value); found != replacements.end()) value = found->second;
    }
  };
  for (const Id id : module[region].nodes) {
    replace(module.nodes[slot(id)].operands);
    for (const RegionId inner : module[id].regions) substitute(module, inner, replacements);
  }
  replace(module.regions[slot(region)].results);
}

}  // namespace

FunctionId Builder::declare_function(std::string name, std::vector<Type> result_types) {
  module_.functions.push_back({std::move(name), RegionId::None, std::move(result_types), site_});
  closures_.emplace_back();
  return static_cast<FunctionId>(module_.functions.size() - 1);
}

void Builder::define_function(FunctionId function, const std::vector<Type>& params, const Block& body) {
  const RegionId built = region(Flow::Function, params, body);
  module_.functions[slot(function)].body = built;
  closures_[slot(function)].declared_params = params.size();
  close_over_free_values(function);
}

Ids Builder::call(FunctionId function, const Ids& arguments) {
  return add_form({.kind = Kind::Call, .callee = function}, joined(arguments, closures_[slot(function)].captured), {});
}

/// Passing a captured value at a call can make it free in the caller, if that is a finished function, and so on.
void Builder::close_over_free_values(FunctionId function) {
  for (bool changed = capture_free_values(function); changed;) {
    changed = false;
    for (std::size_t other = 1; other < closures_.size(); ++other) {
      changed = capture_free_values(static_cast<FunctionId>(other)) || changed;
    }
  }
}

bool Builder::capture_free_values(FunctionId function) {
  const RegionId body = module_[function].body;
  if (body == RegionId::None) return false;
  Closure& closure = closures_[slot(function)];
  std::unordered_map<Id, Id> params;
  for (const Id value : free_values(module_, body)) {
    const std::size_t place =
        std::find(closure.captured.begin(), closure.captured.end(), value) - closure.captured.begin();
    if (place == closure.captured.size()) {
      closure.captured.push_back(value);
      new_param(body, type(value));
      for (const Id call : closure.calls) module_.nodes[slot(call)].operands.push_back(value);
    }
    params.emplace(value, module_[body].params[closure.declared_params + place]);
  }
  if (params.empty()) return false;
  substitute(module_, body, params);
  module_.forget_free_values();
  return true;
}

}  // namespace weft::ir
