#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/foreign.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// A region runs in rounds: first all that can, then the updates, the calls and the foreign steps. What uses those
/// waits a round.
enum class Step : std::uint8_t { Plain, Update, Call, Foreign };
using Turn = std::pair<int, Step>;

/// In nodes. It keeps the time for a long region linear.
constexpr std::ptrdiff_t kFarthestMove = 128;

Step step_of(const Module& module, const Node& node) {
  if (is_fence(node) || has_effects(module, node)) return Step::Plain;
  if (node.kind == Kind::Call) return Step::Call;
  if (node.kind == Kind::Foreign) return Step::Foreign;
  const auto writes = [](const Node& inner) { return writes_in_place(inner) || inner.kind == Kind::Groups; };
  const bool owns_inputs = !node.is_parallel() || node.kind == Kind::Accumulate;
  return owns_inputs && holds_within(module, node, writes) ? Step::Update : Step::Plain;
}

void note_writes(const Module& module, const Node& node, std::unordered_set<Id>& arrays) {
  if (node.kind == Kind::Update) {
    arrays.insert(node.operands[0]);
  } else if (node.kind == Kind::If) {
    for (const RegionId side : node.regions) {
      for (const Id id : module[side].nodes) note_writes(module, module[id], arrays);
    }
  } else if (step_of(module, node) == Step::Update) {
    for (const Id array : array_operands(module, node)) arrays.insert(array);
  }
}

/// The arrays that the node writes over, if nothing needs them afterwards.
Ids written_by(const Module& module, const Node& node) {
  std::unordered_set<Id> written;
  note_writes(module, node, written);
  Ids arrays = inputs_of(module, node);
  std::erase_if(arrays, [&](Id input) { return !written.contains(input); });
  return arrays;
}

/// Whether only its values show that the node has run.
bool is_silent(const Module& module, const Node& node) {
  return !holds_within(module, node, [](const Node& inner) {
    return inner.kind == Kind::Check || inner.kind == Kind::Trace || inner.kind == Kind::While ||
           inner.kind >= Kind::Call;
  });
}

/// The silent nodes of a region that serve only one side of one of its branches, each with that side.
std::unordered_map<Id, RegionId> sides_served(const Module& module, RegionId region) {
  std::unordered_map<Id, RegionId> needed_in;
  const auto need = [&](const Ids& values, RegionId place) {
    for (const Id value : values) {
      RegionId& known = needed_in.try_emplace(producer_of(module, value), place).first->second;
      if (known != place) known = region;
    }
  };
  need(module[region].results, region);
  std::unordered_map<Id, RegionId> sides;
  for (auto id = module[region].nodes.rbegin(); id != module[region].nodes.rend(); ++id) {
    const Node& node = module[*id];
    const auto place = needed_in.find(*id);
    if (place != needed_in.end() && place->second != region && is_silent(module, node)) {
      sides.emplace(*id, place->second);
      need(inputs_of(module, node), place->second);
    } else if (node.kind == Kind::If) {
      need(node.operands, region);
      for (const RegionId side : node.regions) need(free_values(module, side), side);
    } else {
      need(inputs_of(module, node), region);
    }
  }
  return sides;
}

/// Moves an update that serves one side of a branch into that side, if the branch needs the old array too. What uses
/// the update goes along. The checks of its indices stay, and so fail as before.
void sink_into_branches(Module& module, RegionId region) {
  Ids& nodes = module.regions[slot(region)].nodes;
  if (std::ranges::none_of(nodes, [&](Id id) { return module[id].kind == Kind::If; })) return;
  const auto sides = sides_served(module, region);
  std::unordered_map<RegionId, Ids> sunk;
  for (const Id id : nodes) {
    const auto served = sides.find(id);
    if (served == sides.end()) continue;
    const RegionId side = served->second;
    const auto is_sunk = [&](Id input) { return module[input].home == side; };
    const auto is_needed = [&](Id array) { return contains(inputs_of(module, module[module[side].owner]), array); };
    if (std::ranges::none_of(inputs_of(module, module[id]), is_sunk) &&
        std::ranges::none_of(written_by(module, module[id]), is_needed))
      continue;
    for (const Id moved : joined({id}, module[id].results)) module.nodes[slot(moved)].home = side;
    sunk[side].push_back(id);
  }
  std::erase_if(nodes, [&](Id id) { return module[id].home != region; });
  for (const auto& [id, first] : sunk) {
    Region& side = module.regions[slot(id)];
    side.nodes = joined(first, side.nodes);
    side.free.reset();
  }
}

void sort_by_turn(Module& module, RegionId region) {
  Ids& nodes = module.regions[slot(region)].nodes;
  std::unordered_map<Id, Turn> turns;
  int fence = 0;
  for (const Id id : nodes) {
    const Node& node = module[id];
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

/// Moves the first of the nodes behind the others that read what it writes over. What uses it goes along, and so does
/// what writes over an array that one of those reads. Fences keep their places, and calls their neighbours.
void move_behind_readers(const Module& module, Ids::iterator first, Ids::iterator last) {
  const Ids written = written_by(module, module[*first]);
  std::unordered_set<Id> moved;
  std::unordered_set<Id> read;
  const auto is_moved = [&](Id value) { return moved.contains(producer_of(module, value)); };
  const auto is_read = [&](Id array) { return read.contains(array); };
  const auto is_call = [&](Id id) { return module[id].kind == Kind::Call || module[id].kind == Kind::Foreign; };
  auto end = first;
  bool has_passed_reader = false;
  for (auto next = first; next != last; ++next) {
    const Node& node = module[*next];
    const Ids inputs = inputs_of(module, node);
    if (next == first || std::ranges::any_of(inputs, is_moved) ||
        std::ranges::any_of(written_by(module, node), is_read)) {
      if (is_fence(node) || has_effects(module, node) || is_call(*next)) break;
      moved.insert(*next);
      read.insert(inputs.begin(), inputs.end());
      continue;
    }
    has_passed_reader = has_passed_reader || std::ranges::find_first_of(inputs, written) != inputs.end();
    if (!has_passed_reader || (is_call(*next) && next + 1 != last && is_call(next[1]))) continue;
    end = next + 1;
    has_passed_reader = false;
  }
  std::stable_partition(first, end, [&](Id id) { return !moved.contains(id); });
}

/// Turns do not see to this where the reader is itself an update or a call, or waits for one.
void put_readers_first(Module& module, RegionId region) {
  Ids& nodes = module.regions[slot(region)].nodes;
  std::unordered_set<Id> read_later;
  for (auto next = nodes.end(); next != nodes.begin();) {
    const Node& node = module[*--next];
    if (std::ranges::any_of(written_by(module, node), [&](Id array) { return read_later.contains(array); }))
      move_behind_readers(module, next, next + std::min(nodes.end() - next, kFarthestMove));
    for (const Id input : inputs_of(module, node)) read_later.insert(input);
  }
}

void reorder(Module& module, RegionId region) {
  sink_into_branches(module, region);
  sort_by_turn(module, region);
  put_readers_first(module, region);
  for (const Id id : module[region].nodes) {
    for (const RegionId inner : module[id].regions) reorder(module, inner);
  }
}

}  // namespace

void delay_updates_and_calls(Module& module) {
  for (const FunctionId function : reachable_functions(module)) reorder(module, module[function].body);
}

}  // namespace weft::passes
