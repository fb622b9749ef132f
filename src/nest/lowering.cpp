// Regions, and who owns which array.

#include "nest/lowering.hpp"

#include <algorithm>

#include "ir/groups.hpp"
#include "ir/walk.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"

namespace weft::nest {

std::size_t Lowering::lower_next(const ir::Ids& nodes, std::size_t first) {
  lower(nodes[first]);
  return 1;
}

void Lowering::lower(ir::Id id) {
  const ir::Node& node = module[id];
  switch (node.kind) {
    case ir::Kind::Scalar: return define(id, {out.compute(node.op, node.type.element, scalars(node.operands))});
    case ir::Kind::Size: return define(id, {value(node.operands[0]).sizes[node.position]});
    case ir::Kind::Index: return define(id, {load(value(node.operands[0]), scalars(drop(node.operands, 1)))});
    case ir::Kind::Check: {
      if (module.constant(node.operands[0]) == Scalar::of_bool(true)) return define(id, value(node.operands[1]));
      const Ids details = scalars(drop(node.operands, 2));
      out.add({.kind = Kind::Check,
               .operands = joined({scalar(node.operands[0])}, details),
               .message = out.message(node.site, node.text, details)});
      learn_size(module[node.operands[0]]);
      return define(id, value(node.operands[1]));
    }
    case ir::Kind::Trace: {
      const Ids details = scalars(node.operands);
      out.add({.kind = Kind::Trace, .operands = details, .message = out.message(node.site, node.text, details)});
      return;
    }
    case ir::Kind::Literal: return lower_literal(id);
    case ir::Kind::View: return lower_view(id);
    case ir::Kind::Update: return lower_update(id);
    case ir::Kind::Sort: return define(id, sorted(node));
    case ir::Kind::If: return lower_if(node);
    case ir::Kind::For:
    case ir::Kind::While: return define(node.results, lower_loop(node));
    case ir::Kind::Call: return define(node.results, lower_call(node));
    case ir::Kind::Groups: {
      const Lowereds arrays = take_destinations(node);
      run_groups(node, {out.i64(0), out.product(scalars(ir::grid_part(node, ir::GridPart::Groups)))}, arrays);
      return define(node.results, arrays);
    }
    default: return node.is_effect() ? lower_effect(node) : lower_form(id);
  }
}

/// Once a size of a function's parameter is known to be a constant, so is the distance between its rows.
void Lowering::learn_size(const ir::Node& fact) {
  if (fact.kind != ir::Kind::Scalar || fact.op != ScalarOp::Eq) return;
  const ir::Node& size = module[fact.operands[0]];
  const ir::Region& region = *frames_.back().region;
  if (size.kind == ir::Kind::Size && module.constant(fact.operands[1]) && region.owner == ir::Id::None &&
      contains(region.params, size.operands[0])) {
    values_.at(size.operands[0]).sizes[size.position] = scalar(fact.operands[1]);
  }
}

const Lowered& Lowering::value(ir::Id id) {
  if (const auto constant = module.constant(id)) return values_[id] = {out.constant(*constant)};
  return values_.at(id);
}

Ids Lowering::scalars(const ir::Ids& ids) {
  return mapped(ids, [&](ir::Id id) { return scalar(id); });
}

bool Lowering::lies_in_its_place(ir::Id id, const Lowered& array) const {
  const auto place = places_.find(id);
  return place != places_.end() && place->second.room.id == array.id;
}

void Lowering::define(ir::Id id, Lowered lowered) {
  const bool is_part_of_another = lies_in_its_place(id, lowered);
  if (lowered.is_array() && !is_part_of_another) frames_.back().owned.insert(id);
  if (!is_part_of_another) lowered.streaming = Id::None;
  values_[id] = std::move(lowered);
}

void Lowering::define(const ir::Ids& ids, const Lowereds& values) {
  for (std::size_t k = 0; k < ids.size(); ++k) define(ids[k], values[k]);
}

bool Lowering::dies_here(ir::Id id) const {
  if (frames_.empty()) return false;
  const Frame& frame = frames_.back();
  return frame.owned.contains(id) && frame.last_use.at(id) == frame.position;
}

/// Whether the current node, or the region's list of results, holds the only use of the array that is left.
bool Lowering::can_move(ir::Id id) const {
  if (!dies_here(id)) return false;
  const Frame& frame = frames_.back();
  if (frame.position == frame.region->nodes.size()) {
    return std::count(frame.region->results.begin(), frame.region->results.end(), id) == 1;
  }
  const ir::Node& node = module[frame.region->nodes[frame.position]];
  const auto used_inside = [&](ir::RegionId region) { return contains(ir::free_values(module, region), id); };
  return std::count(node.operands.begin(), node.operands.end(), id) == 1 &&
         std::none_of(node.regions.begin(), node.regions.end(), used_inside);
}

bool Lowering::is_read_later(ir::Id id) const { return frames_.empty() || frames_.back().last_use.contains(id); }

Lowered Lowering::take(ir::Id id) {
  Lowered taken = value(id);
  if (!taken.is_array()) return taken;
  if (can_move(id)) {
    frames_.back().owned.erase(id);
    return taken;
  }
  exclusive_.erase(taken.id);
  taken.id = out.retain(taken.id);
  return taken;
}

Lowereds Lowering::take_all(const ir::Ids& ids) {
  return mapped(ids, [&](ir::Id id) { return take(id); });
}

Lowered Lowering::take_writable(ir::Id id) {
  const SitePtr site = out.site();
  if (!can_move(id)) return copy_of(value(id), site);
  Lowered array = take(id);
  if (exclusive_.contains(array.id)) return array;
  const auto replace_by_copy = [&] {
    Lowered copy = copy_of(array, site);
    out.release(array.id);
    return Lowereds{copy};
  };
  const Id unique = out.add({Kind::IsUnique, {array.id}}, {{ScalarType::Bool}})[0];
  Lowered writable = choose(
      unique, [&] { return Lowereds{array}; }, replace_by_copy)[0];
  exclusive_.insert(writable.id);
  return writable;
}

void Lowering::enter(ir::RegionId id, const Lowereds& arguments, const ir::Ids& owned) {
  const ir::Region& region = module[id];
  if (deep_stack_is_full()) fail_at(module[region.owner].site, "the program is nested too deeply to compile");
  for (std::size_t k = 0; k < arguments.size(); ++k) values_[region.params[k]] = arguments[k];
  Frame& frame = frames_.emplace_back();
  frame.region = &region;
  frame.owned.insert(owned.begin(), owned.end());
  for (std::size_t position = 0; position < region.nodes.size(); ++position) {
    for (const ir::Id input : ir::inputs_of(module, module[region.nodes[position]])) frame.last_use[input] = position;
  }
  for (const ir::Id result : region.results) frame.last_use[result] = region.nodes.size();
  release_unused();
  while (frame.position < region.nodes.size()) {
    const std::size_t first = frame.position;
    SitePtr outer = out.set_site(module[region.nodes[first]].site);
    frame.position = first + lower_next(region.nodes, first);
    out.set_site(std::move(outer));
    release_unused();
  }
}

void Lowering::release_unused() {
  Frame& frame = frames_.back();
  std::erase_if(frame.owned, [&](ir::Id id) {
    const auto last = frame.last_use.find(id);
    if (last != frame.last_use.end() && last->second >= frame.position) return false;
    out.release(value(id).id);
    return true;
  });
}

void Lowering::leave() {
  for (const ir::Id id : frames_.back().owned) out.release(value(id).id);
  frames_.pop_back();
}

void Lowering::expand(ir::RegionId region, const Lowereds& arguments, const std::function<void(const Lowereds&)>& use) {
  enter(region, arguments, {});
  use(mapped(module[region].results, [&](ir::Id id) { return value(id); }));
  leave();
}

Ids Lowering::expand_scalars(ir::RegionId region, const Ids& arguments) {
  Ids results;
  expand(region, mapped(arguments, [](Id id) { return Lowered{id}; }),
         [&](const Lowereds& values) { results = flatten(values); });
  return results;
}

Lowereds Lowering::expand_owning(ir::RegionId region, const Lowereds& arguments, const ir::Ids& handed) {
  ir::Ids owned = handed;
  for (const ir::Id param : module[region].params) {
    if (module[param].type.is_array()) owned.push_back(param);
  }
  enter(region, arguments, owned);
  Lowereds results = take_all(module[region].results);
  leave();
  return results;
}

Lowereds Lowering::choose(Id condition, const Produce& then, const Produce& otherwise) {
  if (const auto known = out.program().integer(condition)) return *known != 0 ? then() : otherwise();
  const std::set<ir::Id> owned = frames_.empty() ? std::set<ir::Id>() : frames_.back().owned;
  Lowereds yes;
  Lowereds no;
  Statement branch{Kind::If, {condition}};
  branch.blocks.push_back(out.block([&] { yes = then(); }));
  const std::set<ir::Id> left = frames_.empty() ? owned : std::exchange(frames_.back().owned, owned);
  branch.blocks.push_back(out.block([&] { no = otherwise(); }));
  for (const ir::Id id : owned) {
    if (left.contains(id) == frames_.back().owned.contains(id)) continue;
    branch.blocks[left.contains(id) ? 0 : 1].push_back({Kind::Release, {value(id).id}});
    frames_.back().owned.erase(id);
  }

  std::vector<std::pair<Id*, Id>> variables;
  const auto merge = [&](Id& first, Id second) {
    if (first == second) return;
    const Id variable = out.add({Kind::Declare}, {out.kind_of(first)})[0];
    branch.blocks[0].push_back({Kind::Assign, {variable, first}});
    branch.blocks[1].push_back({Kind::Assign, {variable, second}});
    variables.emplace_back(&first, variable);
  };
  for (std::size_t k = 0; k < yes.size(); ++k) {
    merge(yes[k].id, no[k].id);
    merge(yes[k].offset, no[k].offset);
    for (std::size_t axis = 0; axis < yes[k].sizes.size(); ++axis) merge(yes[k].sizes[axis], no[k].sizes[axis]);
  }
  out.add(std::move(branch));
  for (const auto& [merged, variable] : variables) *merged = out.read(variable);
  return yes;
}

Ids Lowering::storage_taken_by(const std::function<void()>& work) {
  const std::set<ir::Id> before = frames_.empty() ? std::set<ir::Id>() : frames_.back().owned;
  work();
  Ids taken;
  for (const ir::Id id : before) {
    if (!frames_.back().owned.contains(id)) taken.push_back(value(id).id);
  }
  return taken;
}

}  // namespace weft::nest
