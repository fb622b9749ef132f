#include <algorithm>
#include <unordered_map>

#include "ir/foreign.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// A region runs in rounds: first all that can, then the updates, the calls and the foreign steps. What uses those
/// waits a round.
enum class Step : std::uint8_t { Plain, Update, Call, Foreign };
using Turn = std::pair<int, Step>;

Step step_of(const Module& module, const Node& node) {
  if (is_fence(node) || has_effects(module, node)) return Step::Plain;
  if (node.kind == Kind::Call) return Step::Call;
  if (node.kind == Kind::Foreign) return Step::Foreign;
  const auto writes = [](const Node& inner) { return writes_in_place(inner) || inner.kind == Kind::Groups; };
  const bool owns_inputs = !node.is_parallel() || node.kind == Kind::Accumulate;
  return owns_inputs && holds_within(module, node, writes) ? Step::Update : Step::Plain;
}

void reorder(Module& module, RegionId region) {
  Ids& nodes = module.regions[slot(region)].nodes;
  std::unordered_map<Id, Turn> turns;
  int fence = 0;
  for (const Id id : nodes) {
    const Node& node = module[id];
    for (const RegionId inner : node.regions) reorder(module, inner);
    int round = fence;
    for (const Id input : inputs_of(module, node)) {
      const auto turn = turns.find(producer_of(module, input));
      if (turn != turns.end())
        round = std::max(round, turn->second.first + (turn->second.second == Step::Plain ? 0 : 1));
    }
    if (is_fence(node) || has_effects(module, node)) fence = round;
    turns.emplace(id, Turn{round, step_of(module, node)});
  }
  std::stable_sort(nodes.begin(), nodes.end(), [&](Id x, Id y) { return turns.at(x) < turns.at(y); });
}

}  // namespace

void delay_updates_and_calls(Module& module) {
  for (const FunctionId function : reachable_functions(module)) reorder(module, module[function].body);
}

}  // namespace weft::passes
