#include "interp/routine.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "ir/walk.hpp"

namespace weft::interp {
namespace {

using ir::Id;
using ir::Ids;
using ir::Kind;
using ir::RegionId;
using IdSet = std::set<Id>;

/// Whether a node of this kind can reuse the memory of its operands, or hands them to code that can.
bool takes_operands(Kind kind) {
  return kind == Kind::Update || kind == Kind::Accumulate || kind == Kind::For || kind == Kind::While ||
         kind == Kind::Call || kind == Kind::Groups || kind == Kind::Foreign;
}

class Preparer {
 public:
  explicit Preparer(const ir::Module& module) : module_(module), free_arrays_(module.regions.size()) {}

  Routine prepare(const ir::Function& function) {
    if (function.body == RegionId::None) return {};
    slots_.clear();
    frame_.clear();
    find_free_arrays(function.body);
    Block body = block(function.body, {}, true);
    return {std::move(body), std::move(frame_)};
  }

 private:
  void insert_arrays(IdSet& arrays, const Ids& values) const {
    for (const Id value : values) {
      if (module_[value].type.is_array()) arrays.insert(value);
    }
  }

  const IdSet& find_free_arrays(RegionId id) {
    IdSet& arrays = free_arrays_[slot(id)];
    insert_arrays(arrays, module_[id].results);
    for (const Id node : module_[id].nodes) {
      insert_arrays(arrays, module_[node].operands);
      for (const RegionId inner : module_[node].regions) arrays.merge(IdSet(find_free_arrays(inner)));
    }
    std::erase_if(arrays, [&](Id array) { return module_[array].home == id; });
    return arrays;
  }

  template <class Range>
  Slots slots_of(const Range& ids) {
    Slots slots;
    for (const Id id : ids) {
      const auto [entry, is_new] = slots_.try_emplace(id, frame_.size());
      if (is_new) frame_.push_back({module_.constant(id).value_or(Scalar{module_[id].type.element, 0})});
      slots.push_back(entry->second);
    }
    return slots;
  }

  /// `owned` starts as the outer arrays that nothing after this region needs. Going backwards, the first use that we
  /// meet of an owned array is its last, and takes it out of the set.
  Block block(RegionId id, IdSet owned, bool in_tail_position) {
    const ir::Region& region = module_[id];
    insert_arrays(owned, region.params);
    for (const Id node : region.nodes) insert_arrays(owned, values_of(module_, node));

    Block block{.params = slots_of(region.params), .results = slots_of(region.results)};
    block.finished = slots_of(last_uses(region.results, owned));
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      const bool is_tail =
          in_tail_position && node == region.nodes.rbegin() && values_of(module_, *node) == region.results;
      block.steps.push_back(step(*node, owned, is_tail));
    }
    std::reverse(block.steps.begin(), block.steps.end());
    block.unused = slots_of(owned);
    return block;
  }

  Step step(Id id, IdSet& owned, bool is_tail) {
    const ir::Node& node = module_[id];
    Step step{.node = &node, .operands = slots_of(node.operands), .results = slots_of(values_of(module_, id))};
    step.is_tail_call = is_tail && node.kind == Kind::Call;

    IdSet finished;
    for (const RegionId inner : node.regions) finished.merge(last_uses(free_arrays_[slot(inner)], owned));
    // A branch runs at most once, so it can take over the arrays that end with it.
    const bool is_if = node.kind == Kind::If;
    for (const RegionId inner : node.regions) {
      step.blocks.push_back(block(inner, is_if ? finished : IdSet{}, is_if && is_tail));
    }
    if (takes_operands(node.kind)) step.consumed = slots_of(last_uses(node.operands, owned));
    finished.merge(last_uses(node.operands, owned));
    finished.merge(last_uses(values_of(module_, id), owned));
    step.finished = slots_of(finished);
    return step;
  }

  template <class Range>
  static IdSet last_uses(const Range& uses, IdSet& owned) {
    IdSet last;
    for (const Id id : uses) last.insert(owned.extract(id));
    return last;
  }

  const ir::Module& module_;
  std::vector<IdSet> free_arrays_;
  std::unordered_map<Id, std::size_t> slots_;
  std::vector<Value> frame_;
};

}  // namespace

std::vector<Routine> prepare(const ir::Module& module) {
  Preparer preparer(module);
  std::vector<Routine> routines;
  routines.reserve(module.functions.size());
  for (const ir::Function& function : module.functions) routines.push_back(preparer.prepare(function));
  return routines;
}

}  // namespace weft::interp
