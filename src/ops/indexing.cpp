// Reading and replacing the parts of an array that the user's indices pick.

#include <algorithm>

#include "ops/arrays.hpp"
#include "ops/staging.hpp"

namespace weft::ops {
namespace {

using ir::Kind;

/// What a subscript picks along one axis: the position `first`, or `length` positions from there.
struct Pick {
  Id first;
  Id length = Id::None;
  Id step = Id::None;
};

void require_enough_axes(const Builder& builder, const Value& array, std::size_t indices) {
  if (array.is_array() && indices <= static_cast<std::size_t>(array.rank)) return;
  fail(builder, "{} has rank {}, but is given {} {}", type_name(builder, array), array.rank, indices,
       indices == 1 ? "index" : "indices");
}

/// NumPy takes an array of indices or a mask as a subscript, so the error names what does that here.
void reject_array_subscript(const Builder& builder, const Value& index) {
  if (!index.is_leaf() || !index.is_array()) return;
  const ScalarType type = builder.type(index.leaf).element;
  if (is_float(type)) return;
  fail(builder, "an index must be an integer or a tuple of integers, but is {}; {}", type_name(builder, index),
       type == ScalarType::Bool ? "filter(p, a) keeps the elements that pass a test"
                                : "gather(a, is) takes an array of indices");
}

Ids checked_indices(Builder& builder, const Value& array, const Value& index) {
  Ids indices = integers_of(builder, "an index", index);
  require_enough_axes(builder, array, indices.size());
  const Ids sizes = extents(builder, array);
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    indices[axis] = builder.checked_index(indices[axis], sizes[axis]);
  }
  return indices;
}

Pick checked_slice(Builder& builder, const Subscript& slice, Id size) {
  const auto given = [&](const std::optional<Value>& value, std::string_view what, Id absent) {
    return value ? integer_of(builder, what, *value) : absent;
  };
  const Id given_low = given(slice.low, "the start of a slice", builder.i64(0));
  const Id given_high = given(slice.high, "the end of a slice", size);
  const Id low = widened(builder, given_low);
  const Id high = widened(builder, given_high);
  if (slice.low || slice.high) {
    const Id is_ordered = both(builder, is_at_most(builder, builder.i64(0), low), is_at_most(builder, low, high));
    builder.require(both(builder, is_ordered, is_at_most(builder, high, size)),
                    "slice {}:{} is out of bounds for size {}", {given_low, given_high, size});
  }
  const Id span = subtract(builder, high, low);
  if (!slice.step) return {low, span, builder.i64(1)};
  const Id step = widened(builder, integer_of(builder, "the step of a slice", *slice.step));
  builder.require(is_less(builder, builder.i64(0), step), "the step of a slice must be positive, but is {}", {step});
  return {low, divide_rounding_up(builder, span, step), step};
}

/// Whether a node since `first` may overwrite an array. Looks only a short way back, to keep staging linear.
bool may_have_overwritten(const ir::Module& module, Id first) {
  constexpr std::size_t kWindow = 1000;
  if (module.nodes.size() - slot(first) > kWindow) return true;
  const auto since = module.nodes.begin() + static_cast<std::ptrdiff_t>(slot(first));
  return std::any_of(since, module.nodes.end(), [](const ir::Node& node) {
    return node.kind == Kind::Update || node.kind == Kind::Accumulate || node.kind == Kind::For ||
           node.kind == Kind::While || node.kind == Kind::Call;
  });
}

/// If `row` is a plain copy of `a[i, ...]`, the operands `a, i, ...`.
std::optional<Ids> source_of_row(const Builder& builder, Id row) {
  const ir::Module& module = builder.module();
  Ids counters;
  Id id = row;
  for (ir::RegionId home = builder.current_region(); module[id].kind == Kind::Result;) {
    const ir::Node& form = module[module[id].operands[0]];
    if (form.kind != Kind::Generate || form.home != home) return std::nullopt;
    home = form.regions[0];
    const ir::Region& body = module[home];
    const auto only_copies = [&](Id node) {
      return module[node].kind == Kind::Index || module[node].kind == Kind::Generate;
    };
    if (!std::all_of(body.nodes.begin(), body.nodes.end(), only_copies)) return std::nullopt;
    counters.push_back(body.params[0]);
    id = body.results[module[id].position];
  }
  Ids operands = module[id].operands;
  if (module[id].kind != Kind::Index || operands.size() <= counters.size()) return std::nullopt;
  const std::size_t kept = operands.size() - counters.size();
  if (drop(operands, kept) != counters) return std::nullopt;
  operands.resize(kept);
  const auto is_visible = [&](Id operand) { return builder.in_scope(operand); };
  if (!std::all_of(operands.begin(), operands.end(), is_visible)) return std::nullopt;
  return operands;
}

/// Reads `a[i][j]` as `a[i, j]`, so that no row is copied even where nothing fuses; but not past an update, which a
/// later read of `a` would force to copy all of it.
Value read_through_row(Builder& builder, const Value& array, const Ids& indices) {
  return transform_leaves(builder, array, [&](Id leaf) {
    const std::optional<Ids> source = source_of_row(builder, leaf);
    if (!source || may_have_overwritten(builder.module(), leaf)) return builder.index(leaf, indices);
    return builder.index(source->front(), joined(drop(*source, 1), indices));
  });
}

}  // namespace

Value index(Builder& builder, const Value& array, const std::vector<Subscript>& subscripts) {
  std::size_t axes = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.index) reject_array_subscript(builder, *subscript.index);
    axes += subscript.index ? integers_of(builder, "an index", *subscript.index).size() : 1;
  }
  require_enough_axes(builder, array, axes);

  const Ids sizes = extents(builder, array);
  std::vector<Pick> picks;
  Ids lengths;
  for (const Subscript& subscript : subscripts) {
    if (subscript.index) {
      for (const Id id : leaves(*subscript.index)) picks.push_back({builder.checked_index(id, sizes[picks.size()])});
    } else {
      picks.push_back(checked_slice(builder, subscript, sizes[picks.size()]));
      lengths.push_back(picks.back().length);
    }
  }
  const bool is_element = lengths.empty() && axes == sizes.size();
  return tabulate(builder, "indexing", lengths, [&](const Ids& counters) {
    Ids indices;
    auto counter = counters.begin();
    for (const Pick& pick : picks) {
      const bool is_slice = pick.length != Id::None;
      indices.push_back(is_slice ? add(builder, pick.first, multiply(builder, *counter++, pick.step)) : pick.first);
    }
    return is_element ? read_through_row(builder, array, indices) : element_at(builder, array, indices);
  });
}

Value gather(Builder& builder, const Value& array, const Value& indices) {
  length_of(builder, "gather", array);
  length_of(builder, "gather", indices);
  return tabulate(builder, "gather", extents(builder, indices), [&](const Ids& at) {
    return element_at(builder, array, checked_indices(builder, array, element_at(builder, indices, at)));
  });
}

Value update(Builder& builder, const Value& array, const Value& index, const Seed& value) {
  length_of(builder, "update", array);
  const Ids indices = checked_indices(builder, array, index);
  const ValueType element = element_type(builder, array);
  const Value item = conform(builder, "the value given to update", call_back(builder, value, element),
                             with_rank(element, array.rank - static_cast<int>(indices.size())));
  same_sizes(builder, drop(extents(builder, array), indices.size()), extents(builder, item));
  return replaced(builder, array, indices, item);
}

}  // namespace weft::ops
