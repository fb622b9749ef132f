// Scopes, and where a node goes.

#include "ir/builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/dead_code.hpp"
#include "ir/walk.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"

namespace weft::ir {

namespace {

constexpr std::size_t kMostNodes = 2'000'000;
constexpr std::size_t kMostScopes = 10'000;
constexpr std::size_t kFewScopes = 16;  ///< Not worth finding the end of the stack for.

std::size_t hash_of(const Node& node) {
  std::size_t hash = slot(node.kind) << 16 | slot(node.op) << 8 | slot(node.type.element);
  for (const Id operand : node.operands) hash = (hash ^ slot(operand)) * 0x9E3779B97F4A7C15;
  return hash + node.position;
}

bool is_same_value(const Node& left, const Node& right) {
  return left.operands == right.operands && left.type == right.type && static_cast<const Attributes&>(left) == right;
}

/// Runs an action on leaving a block, by return or by exception.
template <class Action>
struct Finally {
  Action action;
  ~Finally() { action(); }
};
template <class Action>
Finally(Action) -> Finally<Action>;

}  // namespace

Builder::Builder() {
  open_scope(Flow::Function);
  module_.functions[slot(declare_function("main", {}))].body = current_region();
}

Id Builder::parameter(Type type) { return new_param(scopes_.front().region, type); }

Module Builder::finish(const Ids& results) {
  module_.regions[slot(current_region())].results = use(results);
  module_.functions.front().result_types = types_of(results);
  on_deep_stack([&] { remove_dead_code(module_); });
  return std::move(module_);
}

bool Builder::in_scope(Id id) const { return level_of(id) >= 0; }

Id Builder::canonical(Id id) const {
  if (type(id) != Type{}) return id;
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->same_as.find(id); found != scope->same_as.end()) return canonical(found->second);
    if (scope->flow == Flow::Function || scope->region == module_[id].home) break;
  }
  return id;
}

RegionId Builder::region(Flow flow, const std::vector<Type>& params, const Block& body) {
  open_scope(flow);
  const Finally closing{[&] { pop_scope(); }};
  const RegionId id = current_region();
  const Ids values = mapped(params, [&](Type type) { return new_param(id, type); });
  Ids results = use(body(values));
  module_.regions[slot(id)].results = std::move(results);
  return id;
}

void Builder::build_in(RegionId region, const std::function<void()>& work) {
  if (levels_[slot(region)] < 0) internal_fault("building in a region that has ended");
  std::vector<Scope> hidden;
  while (current_region() != region) hidden.push_back(pop_scope());
  const Finally restoring{[&] {
    for (auto scope = hidden.rbegin(); scope != hidden.rend(); ++scope) push_scope(std::move(*scope));
  }};
  work();
}

Id Builder::new_node(Node node) {
  if (module_.nodes.size() >= kMostNodes) {
    fail_at(site_,
            fmt::format("the program has over {} operations; is a long loop unrolled as it is traced?", kMostNodes));
  }
  node.site = site_;
  module_.nodes.push_back(std::move(node));
  return static_cast<Id>(module_.nodes.size() - 1);
}

Id Builder::new_param(RegionId region, Type type) {
  Ids& params = module_.regions[slot(region)].params;
  Node node{{.kind = Kind::Param, .position = static_cast<int>(params.size())}, type};
  node.shape.assign(type.rank, Id::None);
  node.home = region;
  return params.emplace_back(new_node(std::move(node)));
}

void Builder::open_scope(Flow flow) {
  if (scopes_.size() > kMostScopes || (scopes_.size() > kFewScopes && stack_is_full())) {
    fail_at(site_,
            "branches, loops and operations are nested too deeply; a function that calls itself needs 'recursive'");
  }
  module_.regions.emplace_back();
  levels_.push_back(-1);
  push_scope({.region = static_cast<RegionId>(module_.regions.size() - 1), .flow = flow});
}

void Builder::push_scope(Scope scope) {
  levels_[slot(scope.region)] = static_cast<int>(scopes_.size());
  scopes_.push_back(std::move(scope));
}

Builder::Scope Builder::pop_scope() {
  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  levels_[slot(scope.region)] = -1;
  return scope;
}

int Builder::level_of(Id id) const {
  const RegionId home = module_[id].home;
  return home == RegionId::None ? 0 : levels_[slot(home)];
}

int Builder::destination_level(const Ids& inputs, Mobility mobility) const {
  int needed = 0;
  for (const Id input : inputs) needed = std::max(needed, level_of(input));
  // Hoisting out of a long chain of branches would keep the values of all of them alive at once.
  constexpr int kMostBranchesLeft = 4;
  int branches = 0;
  const auto may_leave = [&](const Scope& scope) {
    switch (mobility) {
      case Mobility::OutOfBranches:
        return scope.flow == Flow::Loop || (scope.flow == Flow::Branch && ++branches <= kMostBranchesLeft);
      case Mobility::Anywhere: return scope.flow != Flow::Function;
      case Mobility::OutOfLoops: return scope.flow == Flow::Loop;
      case Mobility::OutOfUnfencedLoops: return scope.flow == Flow::Loop && !scope.fenced;
      default: return false;
    }
  };
  int level = static_cast<int>(scopes_.size()) - 1;
  while (level > needed && may_leave(scopes_[level])) --level;
  return level;
}

Id Builder::place(Node node, Mobility mobility) {
  const std::size_t hash = hash_of(node);
  if (node.kind != Kind::Trace) {
    // A bare fence belongs to its own region.
    const int outermost = destination_level(node.operands, is_bare_fence(node) ? Mobility::Pinned : Mobility::Anywhere);
    for (int level = static_cast<int>(scopes_.size()) - 1; level >= outermost; --level) {
      const auto [first, last] = scopes_[level].shared.equal_range(hash);
      for (auto twin = first; twin != last; ++twin) {
        if (is_same_value(module_[twin->second], node)) return canonical(twin->second);
      }
    }
  }
  Scope& scope = scopes_[destination_level(node.operands, mobility)];
  node.home = scope.region;
  const Id id = new_node(std::move(node));
  module_.regions[slot(scope.region)].nodes.push_back(id);
  scope.shared.emplace(hash, id);
  return id;
}

Id Builder::use(Id id) const {
  if (id == Id::None || slot(id) >= module_.nodes.size()) internal_fault("an operand that does not exist");
  if (!in_scope(id)) fail_at(site_, "this value is used outside the function, branch or loop that made it");
  return canonical(id);
}

Ids Builder::use(Ids ids) const {
  for (Id& id : ids) id = use(id);
  return ids;
}

std::vector<Type> Builder::types_of(const Ids& values) const {
  return mapped(values, [&](Id id) { return type(id); });
}

}  // namespace weft::ir
