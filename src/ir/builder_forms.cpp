// The nodes that have regions: parallel forms and control flow.

#include <algorithm>

#include "ir/builder.hpp"
#include "ir/copier.hpp"
#include "ir/next_sizes.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::ir {

using enum ScalarOp;

namespace {

Node result_node(ScalarType element, Ids shape) {
  return {{.kind = Kind::Result}, {element, static_cast<int>(shape.size())}, {}, std::move(shape)};
}

Node opaque_result(Type type) { return result_node(type.element, Ids(type.rank, Id::None)); }

/// Whether running the node needlessly could fail, print or never end.
bool is_risky(const Node& node) {
  return node.kind == Kind::Check || node.kind == Kind::Trace || node.kind == Kind::While || node.kind == Kind::Call ||
         node.kind == Kind::Foreign || node.is_effect();
}

/// Whether the results of an If have a size that can be named outside it, but that only its branches check.
bool checks_outer_size(const Builder& builder, const Node& branch, const std::vector<Node>& results) {
  const auto is_size_check = [&](Id id) {
    return builder[id].retention == Retention::Fence && (builder[id].kind == Kind::If || !builder[id].text.empty());
  };
  const auto has_size_check = [&](RegionId side) {
    return std::ranges::any_of(builder.module()[side].nodes, is_size_check);
  };
  const auto is_unchecked = [&](Id size) { return size != Id::None && !builder.is_known_size(size); };
  return std::ranges::any_of(results,
                             [&](const Node& result) { return std::ranges::any_of(result.shape, is_unchecked); }) &&
         std::ranges::all_of(branch.regions, has_size_check);
}

std::vector<Node> foreign_results(const Node& step) {
  auto size = step.operands.end();
  for (const Type type : step.types) size -= type.rank;
  return mapped(step.types, [&](Type type) {
    size += type.rank;
    return result_node(type.element, {size - type.rank, size});
  });
}

}  // namespace

RegionId Builder::index_region(const Body& body) {
  return region(Flow::Loop, {Type{}}, [&](const Ids& params) {
    scopes_.back().checked_sizes.insert(params[0]);
    return body(params[0]);
  });
}

RegionId Builder::combine_region(const Ids& values, const Combine& combine) {
  const std::vector<Type> elements = mapped(values, [&](Id id) { return Type{type(id).element}; });
  return region(Flow::Loop, joined(elements, elements),
                [&](const Ids& params) { return combine(take(params, values.size()), drop(params, values.size())); });
}

/// Equal expressions are one node, so an operator commutes if swapping its sides gives the same nodes.
bool Builder::commutes(RegionId combine) {
  if (any_node(module_, combine, [](const Node& node) { return node.kind != Kind::Scalar; })) return false;
  bool same = false;
  region(Flow::Branch, types_of(module_[combine].params), [&](const Ids& params) {
    const std::size_t half = params.size() / 2;
    Copier copier(module_, *this);
    same = copier.expand(combine, params) == copier.expand(combine, joined(drop(params, half), take(params, half)));
    return Ids{};
  });
  return same;
}

Ids Builder::generate(Id n, const Body& body) {
  Ids row_sizes;
  const RegionId rows = index_region([&](Id index) {
    Ids values = use(body(index));
    for (const Id value : values) append(row_sizes, shape(value));
    return values;
  });
  if (!row_sizes.empty()) require_invariant_checks(n, rows);
  bool ragged = false;
  for (Id& size : row_sizes) {
    // With no rows, nothing has checked the size.
    size = in_scope(size) ? scalar(Max, {size, i64(0)}) : Id::None;
    ragged = ragged || size == Id::None;
  }
  if (ragged) return ragged_generate(n, rows, std::move(row_sizes));
  return add_form({.kind = Kind::Generate}, joined({n}, row_sizes), {rows});
}

/// A consumer of empty rows never runs a fused body, so size checks that no index affects are also made outside it.
void Builder::require_invariant_checks(Id n, RegionId body) {
  const SitePtr site = site_;
  for (const Id id : module_[body].nodes) {
    const Node& node = module_[id];
    if (node.kind != Kind::Check || node.retention != Retention::Fence) continue;
    if (!std::all_of(node.operands.begin(), node.operands.end(), [&](Id value) { return in_scope(value); })) continue;
    site_ = node.site;
    require(scalar(Or, {node.operands[0], scalar(Eq, {n, i64(0)})}), node.text, drop(node.operands, 2));
  }
  site_ = site;
}

/// Takes the sizes that are None from the first row, and checks every row against them.
Ids Builder::ragged_generate(Id n, RegionId body, Ids row_sizes) {
  // Row 0 is made once more, to learn the sizes.
  if (any_node(module_, body, [](const Node& node) { return node.kind == Kind::Foreign; })) {
    fail_at(site_, "a map that holds a foreign step needs rows whose sizes are known before it starts");
  }
  const auto sizes_of = [&](const Ids& rows) {
    Ids sizes;
    for (const Id row : rows) append(sizes, shape(row));
    return sizes;
  };
  const Ids first_sizes = if_else(
      scalar(Lt, {i64(0), n}), [&] { return sizes_of(Copier(module_, *this).expand(body, {i64(0)})); },
      [&] { return Ids(row_sizes.size(), i64(0)); });
  for (std::size_t k = 0; k < row_sizes.size(); ++k) {
    if (row_sizes[k] == Id::None) row_sizes[k] = scalar(Max, {first_sizes[k], i64(0)});
  }
  const RegionId checked = index_region([&](Id index) {
    Ids rows = Copier(module_, *this).expand(body, {index});
    const Ids sizes = sizes_of(rows);
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      require(scalar(Eq, {sizes[k], row_sizes[k]}), "size mismatch between rows: row {} has size {}, and row 0 has {}",
              {index, sizes[k], row_sizes[k]});
    }
    return rows;
  });
  return add_form({.kind = Kind::Generate, .ragged = true}, joined({n}, row_sizes), {checked});
}

Ids Builder::reduce(Id n, const Ids& neutrals, const Body& body, const Combine& combine, bool commutative) {
  const RegionId elements = index_region(body);
  const RegionId op = combine_region(neutrals, combine);
  return add_form({.kind = Kind::Reduce,
                   .commutative = commutative || commutes(op),
                   .accumulators = static_cast<int>(neutrals.size())},
                  joined({n}, neutrals), {elements, op});
}

Ids Builder::scan(Id n, const Ids& neutrals, const Body& body, const Combine& combine, bool exclusive,
                  const Step& finish) {
  const RegionId elements = index_region(body);
  const RegionId op = combine_region(neutrals, combine);
  const RegionId outputs = region(Flow::Loop, joined({Type{}}, types_of(neutrals)), [&](const Ids& params) {
    return finish ? finish(params[0], drop(params, 1)) : drop(params, 1);
  });
  return add_form({.kind = Kind::Scan,
                   .commutative = commutes(op),
                   .exclusive = exclusive,
                   .accumulators = static_cast<int>(neutrals.size())},
                  joined({n}, neutrals), {elements, op, outputs});
}

Ids Builder::scatter(Id n, const Ids& destinations, const Body& body, bool unique) {
  return add_form({.kind = Kind::Accumulate, .unique = unique}, joined({n}, destinations), {index_region(body)});
}

Ids Builder::histogram(Id n, const Ids& bins, const Body& body, const Combine& combine) {
  const RegionId entries = index_region(body);
  return add_form({.kind = Kind::Accumulate}, joined({n}, bins), {entries, combine_region(bins, combine)});
}

Ids Builder::compact(Id n, std::vector<int> groups, const Body& body) {
  return add_form({.kind = Kind::Compact, .groups = std::move(groups)}, {n}, {index_region(body)});
}

Ids Builder::expand(Id n, Id total, const Body& body) {
  return add_form({.kind = Kind::Expand}, {n, total}, {index_region(body)});
}

Ids Builder::if_else(Id condition, const std::function<Ids()>& then, const std::function<Ids()>& otherwise) {
  const RegionId yes = region(Flow::Branch, {}, [&](const Ids&) { return then(); });
  const RegionId no = region(Flow::Branch, {}, [&](const Ids&) { return otherwise(); });
  return add_form({.kind = Kind::If}, {condition}, {yes, no});
}

Ids Builder::for_loop(Id n, const Ids& state, const Step& body) {
  const RegionId trip = region(Flow::Loop, joined({Type{}}, types_of(use(state))), [&](const Ids& params) {
    scopes_.back().checked_sizes.insert(params[0]);
    return body(params[0], drop(params, 1));
  });
  return add_form({.kind = Kind::For}, joined({n}, state), {trip});
}

Ids Builder::while_loop(const Ids& state, const std::function<Id(const Ids&)>& condition, const Block& body) {
  const std::vector<Type> types = types_of(use(state));
  const RegionId test = region(Flow::Loop, types, [&](const Ids& params) { return Ids{condition(params)}; });
  return add_form({.kind = Kind::While}, state, {test, region(Flow::Loop, types, body)});
}

Ids Builder::add_form(const Attributes& attributes, Ids operands, std::vector<RegionId> regions) {
  Node form{attributes, {ScalarType::Bool}, use(std::move(operands)), {}, std::move(regions)};
  std::vector<Node> results = describe_results(form);
  if (form.kind == Kind::If && checks_outer_size(*this, form, results)) {
    form.retention = Retention::Fence;
    scopes_.back().fenced = true;
  }
  const auto is_or_holds_risk = [&](const Node& node) {
    return is_risky(node) || (!node.regions.empty() && risky_regions_.contains(node.regions[0]));
  };
  bool pinned = is_risky(form);
  for (const RegionId region : form.regions) {
    for (const Id inner : module_[region].nodes) pinned = pinned || is_or_holds_risk(module_[inner]);
  }
  if (pinned) risky_regions_.insert(form.regions.begin(), form.regions.end());
  const int level = pinned ? destination_level({}, Mobility::Pinned)
                           : destination_level(inputs_of(module_, form), Mobility::OutOfUnfencedLoops);
  form.home = scopes_[level].region;
  const Id id = new_node(std::move(form));
  Node& placed = module_.nodes[slot(id)];
  module_.regions[slot(placed.home)].nodes.push_back(id);
  for (const RegionId region : placed.regions) module_.regions[slot(region)].owner = id;
  if (placed.kind == Kind::Call) closures_[slot(placed.callee)].calls.push_back(id);

  Id count = Id::None;
  for (Node& result : results) {
    result.position = static_cast<int>(placed.results.size());
    result.operands = {id};
    result.home = placed.home;
    for (Id& size : result.shape) size = size != Id::None && level_of(size) <= level ? size : Id::None;
    if (placed.kind == Kind::Compact && result.type.is_array()) result.shape = {count};
    placed.results.push_back(new_node(std::move(result)));
    if (!type(placed.results.back()).is_array()) count = placed.results.back();
  }
  return placed.results;
}

std::vector<Node> Builder::describe_results(const Node& form) {
  if (form.kind == Kind::Call) return mapped(module_[form.callee].result_types, opaque_result);
  if (form.kind == Kind::For || form.kind == Kind::While) return describe_loop_results(form);
  if (form.kind == Kind::Foreign) return foreign_results(form);
  if (form.is_effect()) return mapped(joined({Type{ScalarType::Bool}}, form.types), opaque_result);
  const Ids& values = module_[form.regions[form.kind == Kind::Scan ? 2 : 0]].results;
  const auto vector_of = [&](Id size) { return [this, size](Id id) { return result_node(type(id).element, {size}); }; };
  std::vector<Node> results;
  switch (form.kind) {
    case Kind::Scan: return mapped(values, vector_of(form.operands[0]));
    case Kind::Expand: return mapped(drop(values, 1), vector_of(form.operands[1]));
    case Kind::Accumulate:
    case Kind::Groups:
      return mapped(array_operands(module_, form),
                    [&](Id array) { return result_node(type(array).element, shape(array)); });
    case Kind::Compact:
      for (const int vectors : form.groups) {
        results.push_back(opaque_result({}));
        for (int k = 0; k < vectors; ++k) results.push_back(opaque_result({type(values[results.size()]).element, 1}));
      }
      return results;
    case Kind::If:
      for (const Id yes : values) {
        const Id no = module_[form.regions[1]].results.at(results.size());
        Node& result = results.emplace_back(opaque_result(type(yes)));
        for (int axis = 0; axis < result.type.rank && type(yes) == type(no); ++axis) {
          const Id size = size_outside(yes, axis);
          if (size == size_outside(no, axis)) result.shape[axis] = size;
        }
      }
      return results;
    default: {
      auto row_size = form.operands.begin() + 1 + form.accumulators;
      for (const Id value : values) {
        Ids sizes;
        if (static_cast<int>(results.size()) >= form.accumulators) sizes.push_back(form.operands[0]);
        for (int axis = 0; axis < type(value).rank; ++axis) sizes.push_back(*row_size++);
        results.push_back(result_node(type(value).element, std::move(sizes)));
      }
      return results;
    }
  }
}

/// The size of an array from a region that has ended, if it can be named here.
Id Builder::size_outside(Id array, int axis) {
  if (in_scope(array)) return size(array, axis);
  const Id known = module_[array].shape[axis];
  return known != Id::None && in_scope(known) ? canonical(known) : Id::None;
}

/// Supposes that every size keeps its first value, and drops that for each size that one trip may change.
std::vector<Node> Builder::describe_loop_results(const Node& loop) {
  const int first = loop.kind == Kind::For ? 1 : 0;
  const RegionId body = loop.regions.back();
  std::vector<Node> results =
      mapped(drop(loop.operands, first), [&](Id value) { return result_node(type(value).element, shape(value)); });
  NextSizes next_sizes(*this, [&](Id array, int axis) {
    const Node& node = module_[array];
    const bool is_state = node.kind == Kind::Param && node.home == body;
    return is_state ? results[node.position - first].shape[axis] : size_outside(array, axis);
  });
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t k = 0; k < results.size(); ++k) {
      const Id next = module_[body].results.at(k);
      if (type(next) != results[k].type) internal_fault("a loop changes the type of its state");
      for (int axis = 0; axis < results[k].type.rank; ++axis) {
        Id& size = results[k].shape[axis];
        if (size == Id::None || size == next_sizes.of(next, axis)) continue;
        size = Id::None;
        changed = true;
      }
    }
  }
  for (const RegionId region : loop.regions) {
    for (std::size_t k = 0; k < results.size(); ++k) {
      Ids& sizes = module_.nodes[slot(module_[region].params[first + k])].shape;
      // A size that state_shape declared stays true.
      for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (sizes[axis] == Id::None) sizes[axis] = results[k].shape[axis];
        results[k].shape[axis] = sizes[axis];
      }
    }
  }
  return results;
}

}  // namespace weft::ir
