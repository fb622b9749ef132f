#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/foreign.hpp"
#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "passes/outline.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// These keep the search linear, and a loop's state within the registers.
constexpr std::size_t kFarthestApart = 256;
constexpr std::size_t kMostResults = 16;

/// Forms that will become one, or any single node.
struct Group {
  Ids members;
  Ids inputs;
  Ids values;
};
using Groups = std::vector<Group>;
using Schedules = std::unordered_map<RegionId, Groups>;

bool intersect(const Ids& values, const std::unordered_set<Id>& others) {
  return std::any_of(values.begin(), values.end(), [&](Id id) { return others.contains(id); });
}

class Planner {
 public:
  Planner(const Module& module, bool for_devices) : module_(module), for_devices_(for_devices) {}

  Schedules run() {
    for (const FunctionId function : reachable_functions(module_)) plan(module_[function].body);
    return std::move(schedules_);
  }

 private:
  void plan(RegionId region) {
    Groups groups;
    bool merged = false;
    for (const Id id : module_[region].nodes) {
      const Node& node = module_[id];
      for (const RegionId inner : node.regions) plan(inner);
      Group group{{id}, inputs_of(module_, node), values_of(module_, id)};
      if (is_candidate(node) && merge_into_earlier(groups, group)) {
        merged = true;
      } else {
        groups.push_back(std::move(group));
      }
    }
    if (merged) schedules_.emplace(region, std::move(groups));
  }

  static bool is_candidate(const Node& node) {
    return (node.kind == Kind::Generate || node.kind == Kind::Reduce || node.kind == Kind::Compact) && !node.ragged;
  }

  /// The merged form takes the later one's place. What depends on the earlier one moves after it.
  bool merge_into_earlier(Groups& groups, const Group& later) const {
    const std::size_t farthest = groups.size() - std::min(groups.size(), kFarthestApart);
    for (std::size_t first = groups.size(); first-- > farthest;) {
      if (!are_compatible(groups[first], later)) continue;
      const std::optional<std::vector<bool>> moves = dependents(groups, first, later);
      if (!moves) continue;
      Groups tail(std::make_move_iterator(groups.begin() + static_cast<std::ptrdiff_t>(first)),
                  std::make_move_iterator(groups.end()));
      groups.resize(first);
      append(tail[0].members, later.members);
      append(tail[0].inputs, later.inputs);
      append(tail[0].values, later.values);
      for (const bool moved : {false, true}) {
        for (std::size_t k = 0; k < tail.size(); ++k) {
          if ((*moves)[k] == moved) groups.push_back(std::move(tail[k]));
        }
      }
      return true;
    }
    return false;
  }

  /// For each group from `first` on, whether it has to wait for that one. Nothing if `later` has to as well.
  std::optional<std::vector<bool>> dependents(const Groups& groups, std::size_t first, const Group& later) const {
    const Group& earlier = groups[first];
    std::unordered_set<Id> waiting(earlier.values.begin(), earlier.values.end());
    std::unordered_set<Id> derived;
    std::vector<bool> moves{true};
    for (std::size_t k = first + 1; k < groups.size(); ++k) {
      const Node& node = module_[groups[k].members[0]];
      const bool waits = intersect(groups[k].inputs, waiting);
      const auto overwrites_input = [&](const Node& inner) {
        return (inner.kind == Kind::Update && contains(earlier.inputs, inner.operands[0])) || inner.kind == Kind::Call;
      };
      if (waits ? is_fence(node) || has_effects(module_, node) : holds_within(module_, node, overwrites_input))
        return std::nullopt;
      moves.push_back(waits);
      if (!waits) continue;
      waiting.insert(groups[k].values.begin(), groups[k].values.end());
      derived.insert(groups[k].values.begin(), groups[k].values.end());
    }
    if (intersect(later.inputs, derived) || !reads_only_own_index(module_[later.members[0]], earlier))
      return std::nullopt;
    return moves;
  }

  bool reads_only_own_index(const Node& form, const Group& earlier) const {
    const auto is_earlier = [&](Id id) { return contains(earlier.values, id); };
    const Id counter = module_[form.regions[0]].params[0];
    return !holds_within(module_, form, [&](const Node& node) {
      const bool at_own_index = node.kind == Kind::Index && node.operands[1] == counter && form.kind != Kind::Compact;
      const auto returns_earlier = [&](RegionId region) {
        return std::any_of(module_[region].results.begin(), module_[region].results.end(), is_earlier);
      };
      return std::any_of(node.operands.begin() + (at_own_index ? 1 : 0), node.operands.end(), is_earlier) ||
             std::any_of(node.regions.begin(), node.regions.end(), returns_earlier);
    });
  }

  bool are_compatible(const Group& earlier, const Group& later) const {
    const Node& form = module_[later.members[0]];
    if (module_[earlier.members[0]].kind == Kind::Scan) return finishes_scan(earlier, later);
    const auto suits = [&](Id id) {
      const Node& other = module_[id];
      // An operator that must keep its order would slow one that need not.
      const bool same_order =
          other.kind != Kind::Reduce || form.kind != Kind::Reduce || other.commutative == form.commutative;
      return is_candidate(other) && other.operands[0] == form.operands[0] && same_order &&
             (other.kind == Kind::Compact) == (form.kind == Kind::Compact) && nest_alike(other, form);
    };
    const auto is_shared = [&](Id input) {
      return module_[input].type.is_array() && (contains(earlier.inputs, input) || contains(earlier.values, input));
    };
    return std::all_of(earlier.members.begin(), earlier.members.end(), suits) &&
           earlier.values.size() + later.values.size() <= kMostResults &&
           std::any_of(later.inputs.begin(), later.inputs.end(), is_shared);
  }

  /// A plain map of a scan's results becomes part of the scan's second body. Flattening does not look there.
  bool finishes_scan(const Group& scan, const Group& later) const {
    const Node& form = module_[later.members[0]];
    return form.kind == Kind::Generate && depth_of(form) == 1 &&
           !(for_devices_ && has_wide_work(module_, form.regions[0])) &&
           form.operands == take(module_[scan.members[0]].operands, 1) &&
           std::any_of(later.inputs.begin(), later.inputs.end(),
                       [&](Id input) { return contains(scan.values, input); });
  }

  /// A nest that makes rows is scheduled as a whole, which a shallower neighbour in its loop would prevent.
  bool nest_alike(const Node& x, const Node& y) const {
    const auto makes_rows = [&](const Node& form) {
      return std::any_of(form.results.begin(), form.results.end(), [&](Id id) { return module_[id].type.rank > 1; });
    };
    return (!makes_rows(x) && !makes_rows(y)) || depth_of(x) == depth_of(y);
  }

  int depth_of(const Node& node) const {
    int deepest = 0;
    for (const RegionId region : node.regions) {
      for (const Id id : module_[region].nodes) deepest = std::max(deepest, depth_of(module_[id]));
    }
    return deepest + (repeats(node) ? 1 : 0);
  }

  const Module& module_;
  bool for_devices_;
  Schedules schedules_;
};

class Merger : public LoadKeeper {
 public:
  Merger(const Module& module, Builder& builder, const Schedules& schedules)
      : LoadKeeper(module, builder), schedules_(schedules) {}

 private:
  void rewrite_nodes(RegionId region) override {
    const auto schedule = schedules_.find(region);
    if (schedule == schedules_.end()) return LoadKeeper::rewrite_nodes(region);
    for (const Group& group : schedule->second) {
      if (group.members.size() > 1) merging_[group.members[0]] = &group;
      visit(group.members[0]);
    }
    keep_guards_of_results(region);
  }

  void rewrite(Id id) override {
    const Node& node = source[id];
    if (const auto group = merging_.find(id); group != merging_.end()) {
      return node.kind == Kind::Scan ? merge_into_scan(group->second->members) : merge(group->second->members);
    }
    const auto row = node.kind == Kind::Index ? current_rows_.find(node.operands[0]) : current_rows_.end();
    if (row == current_rows_.end()) return LoadKeeper::rewrite(id);
    bind(id, builder.index(row->second, lookup_all(drop(node.operands, 2))));
  }

  void merge(const Ids& members) {
    Attributes merged{.kind = source[members[0]].kind == Kind::Compact ? Kind::Compact : Kind::Generate};
    Ids neutrals;
    Ids row_sizes;
    Ids totals;
    Ids others;
    for (const Id id : members) {
      const Node& form = source[id];
      if (form.kind == Kind::Reduce) merged.kind = Kind::Reduce;
      merged.commutative = merged.commutative || form.commutative;
      merged.accumulators += form.accumulators;
      append(merged.groups, form.groups);
      append(neutrals, lookup_all(take(drop(form.operands, 1), form.accumulators)));
      append(row_sizes, lookup_all(drop(form.operands, 1 + form.accumulators)));
      append(totals, take(form.results, form.accumulators));
      append(others, drop(form.results, form.accumulators));
    }
    std::vector<RegionId> regions{
        builder.region(Builder::Flow::Loop, {Type{}}, [&](const Ids& index) { return bodies(members, index); })};
    for (const Id id : others) current_rows_.erase(id);
    if (merged.kind == Kind::Reduce) {
      regions.push_back(builder.region(Builder::Flow::Loop, source_types(joined(totals, totals)),
                                       [&](const Ids& params) { return operators(members, params); }));
    }
    const Ids operands = joined(joined({lookup(source[members[0]].operands[0])}, neutrals), row_sizes);
    bind(joined(totals, others), builder.add_form(merged, operands, std::move(regions)));
  }

  void merge_into_scan(const Ids& members) {
    const Node& scan = source[members[0]];
    Ids results;
    for (const Id id : members) append(results, source[id].results);
    const auto finish = [&](const Ids& params) {
      const Ids prefixes = expand(scan.regions[2], params);
      for (std::size_t k = 0; k < prefixes.size(); ++k) current_rows_[scan.results[k]] = prefixes[k];
      return joined(prefixes, bodies(drop(members, 1), take(params, 1)));
    };
    std::vector<RegionId> regions =
        mapped(take(scan.regions, 2), [&](RegionId region) { return copy_region(scan, region); });
    regions.push_back(builder.region(Builder::Flow::Loop, source_types(source[scan.regions[2]].params), finish));
    for (const Id id : results) current_rows_.erase(id);
    bind(results, builder.add_form(scan, lookup_all(scan.operands), std::move(regions)));
  }

  Ids bodies(const Ids& members, const Ids& index) {
    Ids elements;
    Ids others;
    for (const Id id : members) {
      const Node& form = source[id];
      const Ids values = expand(form.regions[0], index);
      append(elements, take(values, form.accumulators));
      append(others, drop(values, form.accumulators));
      for (std::size_t k = form.accumulators; k < values.size(); ++k) current_rows_[form.results[k]] = values[k];
    }
    return joined(elements, others);
  }

  Ids operators(const Ids& members, const Ids& params) {
    Ids results;
    for (const Id id : members) {
      const Node& form = source[id];
      if (form.kind != Kind::Reduce) continue;
      const auto side = [&](std::size_t start) {
        return take(drop(params, start + results.size()), form.accumulators);
      };
      append(results, expand(form.regions[1], joined(side(0), side(params.size() / 2))));
    }
    return results;
  }

  const Schedules& schedules_;
  std::unordered_map<Id, const Group*> merging_;
  std::unordered_map<Id, Id> current_rows_;  ///< While a merged body is built: what each array holds at its index.
};

}  // namespace

std::optional<Module> fuse_horizontally(const Module& module, bool for_devices) {
  const Schedules schedules = Planner(module, for_devices).run();
  if (schedules.empty()) return std::nullopt;
  return rebuild<Merger>(module, schedules);
}

}  // namespace weft::passes
