#include "nest/in_place.hpp"

#include <algorithm>

#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::nest {

using ir::Id;
using ir::Kind;
using ir::Module;
using ir::Node;
using ir::RegionId;

namespace {

/// Whether the node, or one inside it, takes a reference to the array instead of just reading it.
bool keeps(const Module& module, const Node& outer, Id array) {
  return ir::holds_within(module, outer, [&](const Node& node) {
    const bool reads = node.kind == Kind::Index || node.kind == Kind::Size || node.kind == Kind::Literal ||
                       node.kind == Kind::Sort || (node.kind == Kind::Update && node.operands[0] != array);
    if (!reads && contains(node.operands, array)) return true;
    const auto returns = [&](RegionId region) { return contains(module[region].results, array); };
    return !node.is_parallel() && std::any_of(node.regions.begin(), node.regions.end(), returns);
  });
}

int leaves_as(const Module& module, RegionId region, Id array);

/// The value that the array becomes in a node that takes it over, or None if it may be copied or replaced there.
Id successor(const Module& module, Id id, Id array) {
  const Node& node = module[id];
  if (node.kind == Kind::If) {
    const int result = leaves_as(module, node.regions[0], array);
    return result >= 0 && result == leaves_as(module, node.regions[1], array) ? node.results[result] : Id::None;
  }
  const auto used_inside = [&](RegionId region) { return contains(ir::free_values(module, region), array); };
  if (std::count(node.operands.begin(), node.operands.end(), array) != 1 ||
      std::any_of(node.regions.begin(), node.regions.end(), used_inside)) {
    return Id::None;
  }
  if (node.kind == Kind::Update) return id;
  const std::size_t operand = std::find(node.operands.begin(), node.operands.end(), array) - node.operands.begin();
  if (node.kind == Kind::Accumulate) return node.results[operand - 1];
  if (node.kind != Kind::For && node.kind != Kind::While) return Id::None;
  const std::size_t state = operand - (node.kind == Kind::For ? 1 : 0);
  return stays_in_place(module, node, state) ? node.results[state] : Id::None;
}

/// Which result of the region the array's storage becomes, or -1.
int leaves_as(const Module& module, RegionId region, Id array) {
  ir::Ids outdated;
  for (const Id id : module[region].nodes) {
    const ir::Ids inputs = ir::inputs_of(module, module[id]);
    if (std::find_first_of(inputs.begin(), inputs.end(), outdated.begin(), outdated.end()) != inputs.end()) return -1;
    if (!contains(inputs, array) || !keeps(module, module[id], array)) continue;
    outdated.push_back(array);
    array = successor(module, id, array);
    if (array == Id::None) return -1;
  }
  const ir::Ids& results = module[region].results;
  if (std::count(results.begin(), results.end(), array) != 1 ||
      std::find_first_of(results.begin(), results.end(), outdated.begin(), outdated.end()) != results.end()) {
    return -1;
  }
  return static_cast<int>(std::find(results.begin(), results.end(), array) - results.begin());
}

}  // namespace

bool stays_in_place(const Module& module, const Node& loop, std::size_t state) {
  const std::size_t param = state + (loop.kind == Kind::For ? 1 : 0);
  if (loop.kind == Kind::While) {
    const ir::Region& test = module[loop.regions[0]];
    const auto keeps_state = [&](Id id) { return keeps(module, module[id], test.params[param]); };
    if (std::any_of(test.nodes.begin(), test.nodes.end(), keeps_state)) return false;
  }
  const RegionId body = loop.regions.back();
  return leaves_as(module, body, module[body].params[param]) == static_cast<int>(state);
}

ir::Ids overwritable_inputs(const Module& module, const Node& form, std::size_t result) {
  ir::Ids counters;
  RegionId innermost = RegionId::None;
  for (Id array = form.results[result]; module[array].type.is_array();) {
    const Node& level = module[ir::producer_of(module, array)];
    if (level.kind != Kind::Generate && level.kind != Kind::Reduce) return {};
    innermost = level.regions[0];
    counters.push_back(module[innermost].params[0]);
    array = module[innermost].results[module[array].position];
  }
  ir::Ids inputs = ir::inputs_of(module, form);
  std::erase_if(inputs, [&](Id input) {
    const auto reads_elsewhere = [&](const Node& node) {
      const auto returns = [&](RegionId region) { return contains(module[region].results, input); };
      const bool reads_own = node.kind == Kind::Index && node.home == innermost && drop(node.operands, 1) == counters;
      return (contains(node.operands, input) && !reads_own) ||
             std::any_of(node.regions.begin(), node.regions.end(), returns);
    };
    return module[input].type != module[form.results[result]].type || ir::holds_within(module, form, reads_elsewhere);
  });
  return inputs;
}

}  // namespace weft::nest
