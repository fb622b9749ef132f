#include "passes/outline.hpp"

#include <algorithm>

#include "passes/measures.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;
using std::ranges::all_of;
using std::ranges::any_of;

namespace {

constexpr std::int64_t kLongestShort = 64;

bool is_short(const Module& module, Id size, int depth) {
  if (size == Id::None) return false;
  const Node& node = module[size];
  if (node.kind == Kind::Constant) return node.constant.as_int() <= kLongestShort;
  const auto operand_is_short = [&](int which) {
    return depth > 0 && is_short(module, node.operands[which], depth - 1);
  };
  if (node.kind == Kind::Check) return operand_is_short(1);
  if (node.kind == Kind::Result)
    return module[node.operands[0]].kind == Kind::Compact &&
           is_short(module, module[node.operands[0]].operands[0], depth);
  if (node.kind != Kind::Scalar) return false;
  switch (node.op) {
    case ScalarOp::Min: return operand_is_short(0) || operand_is_short(1);
    case ScalarOp::Add:
    case ScalarOp::Max: return operand_is_short(0) && operand_is_short(1);
    case ScalarOp::Select: return operand_is_short(1) && operand_is_short(2);
    case ScalarOp::And:
    case ScalarOp::Rem:
    case ScalarOp::FloorMod: {
      const auto bound = module.constant(node.operands[1]);
      return bound && bound->bits <= kLongestShort;
    }
    case ScalarOp::Cast: return module[node.operands[0]].type.element == ScalarType::Bool;
    default: return false;
  }
}

/// How many indices the node itself could share out. A Call counts as its first array, which stands for its own length
/// if no node does.
std::optional<Id> width_of(const Module& module, const Node& node) {
  if (node.is_parallel()) return node.operands[0];
  if (node.kind == Kind::Sort) return node.shape[0];
  if (node.kind != Kind::Call) return std::nullopt;
  const auto array = std::ranges::find_if(node.operands, [&](Id id) { return module[id].type.is_array(); });
  if (array == node.operands.end()) return std::nullopt;
  const Id known = module[*array].shape[0];
  return known != Id::None ? known : *array;
}

bool may_be_long(const Module& module, const Node& node) {
  const auto width = width_of(module, node);
  return width && !passes::is_short(module, *width);
}

bool is_wide(const Module& module, const Node& node) {
  return holds_within(module, node, [&](const Node& inner) { return may_be_long(module, inner); });
}

bool is_call(const Node& node) { return node.kind == Kind::Call; }

}  // namespace

bool is_short(const Module& module, Id size) {
  constexpr int kDeepest = 4;
  return is_short(module, size, kDeepest);
}

bool has_wide_work(const Module& module, RegionId region) {
  return any_node(module, region, [&](const Node& node) { return may_be_long(module, node); });
}

Outline::Outline(Builder& builder, const Node& form)
    : builder_(builder), module_(builder.module()), form_(form), body_(module_[form.regions[0]]) {
  const auto wide_nodes = std::ranges::count_if(nodes(), [&](Id id) { return is_wide(module_, module_[id]); });
  for (const Id id : nodes()) roles_.emplace(id, classify(id, wide_nodes == 1));
  find_extents();
  find_early_nodes();
}

Outline::Role Outline::role(Id value) const {
  const auto found = roles_.find(producer_of(module_, value));
  return found == roles_.end() ? Role::Light : found->second;
}

Ids Outline::shape(Id value) const { return is_invariant(value) ? builder_.shape(value) : module_[value].shape; }

bool Outline::has_invariant_sizes(Id value, std::size_t first_axis) const {
  return all_of(drop(shape(value), first_axis), [&](Id size) { return is_invariant(size); });
}

bool Outline::has_regular_values(Id node) const {
  return all_of(values_of(module_, node), [&](Id value) { return is_regular(value); });
}

Outline::Role Outline::classify(Id id, bool is_only_wide_node) const {
  const Node& node = module_[id];
  const bool is_regular = has_regular_values(id);
  // One element is replaced in each row, so the rows need not be copied one by one.
  const bool updates_long_vector =
      node.kind == Kind::Update && node.type.rank == 1 && !is_short(module_, node.shape[0]);
  const bool makes_pieces =
      form_.kind == Kind::Expand && node.kind == Kind::Generate && !is_regular && makes_result(id);
  if ((updates_long_vector || makes_pieces) && can_split(node, false)) return Role::Split;
  if (is_wide(module_, node)) {
    if (can_split(node, is_only_wide_node)) return Role::Split;
    return is_regular && !is_only_wide_node ? Role::Detached : Role::Stuck;
  }
  const auto is_unbounded = [](const Node& inner) {
    return (repeats(inner) && !inner.is_parallel()) || inner.kind == Kind::Update ||
           (inner.kind == Kind::Literal && inner.type.rank > 1);
  };
  // A short form whose results cannot be stored is cheap enough to repeat.
  return holds_within(module_, node, is_unbounded) || (is_regular && holds_within(module_, node, repeats))
             ? Role::Serial
             : Role::Light;
}

bool Outline::can_split(const Node& node, bool is_only_wide_node) const {
  const auto invariant = [&](Id id) { return is_invariant(id); };
  const auto regular = [&](Id id) { return is_regular(id); };
  const auto stackable = [&](Id id) { return can_stack(id); };
  switch (node.kind) {
    case Kind::Generate:
    case Kind::Reduce: return all_of(drop(node.operands, 1 + node.accumulators), invariant);
    case Kind::Scan:
    case Kind::Compact:
    case Kind::Expand: return true;
    case Kind::Sort:
    case Kind::Update: return can_stack(node.operands[0]);
    case Kind::Accumulate:
      return all_of(drop(node.operands, 1), stackable) &&
             all_of(node.results, [&](Id id) { return shape(id)[0] == shape(node.results[0])[0]; }) &&
             (node.regions.size() == 1 || all_of(free_values(module_, node.regions[1]), invariant));
    case Kind::If:
      // Vectors of varying length are made twice, which under recursion would double the work at every level.
      return all_of(node.results, [&](Id id) {
        return is_regular(id) || (module_[id].type.rank == 1 && !holds_within(module_, node, is_call));
      });
    case Kind::For:
      // Beside other wide nodes, its own sizes must decide. An update in place would become a copy on every trip.
      return is_only_wide_node && is_invariant(node.operands[0]) && all_of(node.results, regular) &&
             all_of(drop(node.operands, 1), regular) && !holds_within(module_, node, writes_in_place);
    default: return false;
  }
}

bool Outline::can_stack(Id array) const {
  return is_stackable(array) && (role(array) != Role::Serial || is_regular(array));
}

bool Outline::makes_result(Id node) const {
  return any_of(results(), [&](Id result) {
    if (module_[result].kind == Kind::View) result = module_[result].operands[0];
    return producer_of(module_, result) == node;
  });
}

bool Outline::can_distribute() const {
  const auto is_obstacle = [&](Id id) {
    return role(id) == Role::Stuck || (role(id) == Role::Serial && is_needed_early(id) && !has_regular_values(id));
  };
  return !any_of(nodes(), is_obstacle);
}

bool Outline::stores_intermediates() const {
  return any_of(nodes(), [&](Id id) {
    if (role(id) < Role::Split ||
        ((module_[id].kind == Kind::Generate || module_[id].kind == Kind::If) && makes_result(id)))
      return false;
    return module_[id].kind != Kind::Reduce || std::ssize(module_[id].results) > module_[id].accumulators;
  });
}

void Outline::find_extents() {
  std::unordered_set<Id> late;  // What is too dear to work out twice.
  bool after_late_fence = false;
  for (const Id id : nodes()) {
    const Node& node = module_[id];
    collect_extents(node, {}, late);
    const auto is_late = [&](Id input) { return late.contains(producer_of(module_, input)); };
    const bool is_dear = role(id) >= Role::Split || (role(id) == Role::Serial && !has_regular_values(id)) ||
                         holds_within(module_, node, is_call);
    if (after_late_fence || is_dear || any_of(inputs_of(module_, node), is_late)) {
      late.insert(id);
      after_late_fence = after_late_fence || node.retention == Retention::Fence;
    }
  }
}

void Outline::collect_extents(const Node& node, Ids around, const std::unordered_set<Id>& late) {
  if (may_be_long(module_, node)) {
    Id width = *width_of(module_, node);
    if (module_[width].type.is_array()) width = shape(width)[0];
    const bool is_known = is_invariant(width) || (width != Id::None && module_[width].home == form_.regions[0] &&
                                                  !late.contains(producer_of(module_, width)));
    if (is_known) around.push_back(width);
    if (is_known && !contains(extents_, around)) extents_.push_back(around);
  }
  for (const RegionId region : node.regions) {
    for (const Id inner : module_[region].nodes) collect_extents(module_[inner], around, late);
  }
}

void Outline::find_early_nodes() {
  const auto need = [&](const Ids& values) {
    for (const Id value : values) early_.insert(producer_of(module_, value));
  };
  for (const Id result : results()) {
    if (module_[result].type.is_array() && (form_.kind == Kind::Expand || role(result) == Role::Light)) need({result});
  }
  bool precedes_stage = !early_.empty();
  for (auto id = nodes().rbegin(); id != nodes().rend(); ++id) {
    const Node& node = module_[*id];
    precedes_stage = precedes_stage || role(*id) >= Role::Split;
    if (role(*id) >= Role::Split || early_.contains(*id) || (precedes_stage && node.retention == Retention::Fence)) {
      need(inputs_of(module_, node));
    }
  }
}

}  // namespace weft::passes
