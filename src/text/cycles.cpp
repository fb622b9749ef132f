#include "text/cycles.hpp"

#include <algorithm>
#include <limits>

#include "support/deep_stack.hpp"

namespace weft::text {
namespace {

/// Tarjan's strongly connected components.
struct Search {
  static constexpr int kFinished = std::numeric_limits<int>::max();

  /// Returns the order of the earliest unfinished definition that `def` reaches.
  int visit(const Def* def) {
    const int own = static_cast<int>(order.size());
    if (const auto [known, is_new] = order.try_emplace(def, own); !is_new) return known->second;
    if (deep_stack_is_full()) fail_at(site_at(def->source, def->position), "definitions are nested too deeply");
    const std::size_t first = unfinished.size();
    unfinished.push_back(def);
    int earliest = kFinished;
    for (const Def* named : references.at(def)) earliest = std::min(earliest, visit(named));
    if (earliest < own) return earliest;
    const Group group{static_cast<int>(groups.size()), earliest == own};
    for (; unfinished.size() > first; unfinished.pop_back()) {
      order[unfinished.back()] = kFinished;
      groups[unfinished.back()] = group;
    }
    return kFinished;
  }

  const References& references;
  std::unordered_map<const Def*, int> order;
  std::vector<const Def*> unfinished;
  std::unordered_map<const Def*, Group> groups;
};

}  // namespace

std::unordered_map<const Def*, Group> find_groups(const References& references) {
  Search search{references};
  for (const auto& entry : references) search.visit(entry.first);
  return std::move(search.groups);
}

}  // namespace weft::text
