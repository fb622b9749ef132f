// Sorting networks: fixed lists of pairs of places, each of which is put in order.

#include <algorithm>
#include <utility>

#include "ir/arithmetic.hpp"
#include "ir/copier.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

using Network = std::vector<std::pair<int, int>>;

/// Longer networks take too long to compile. These cover windows of 4 by 4, and of 5 by 5 or 3 by 3 by 3.
constexpr std::int64_t kLongestStableSort = 16;
constexpr std::int64_t kLongestSort = 27;

/// Batcher's odd-even merge sort. It has few pairs, but may exchange equal elements.
Network merging_network(int length) {
  Network pairs;
  for (int run = 1; run < length; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int start = gap % run; start + gap < length; start += 2 * gap) {
        for (int low = start; low < std::min(start + gap, length - gap); ++low) {
          if (low / (2 * run) == (low + gap) / (2 * run)) pairs.emplace_back(low, low + gap);
        }
      }
    }
  }
  return pairs;
}

/// Odd-even transposition sort. It is stable, since only neighbours meet.
Network stable_network(int length) {
  Network pairs;
  for (int round = 0; round < length; ++round) {
    for (int low = round % 2; low + 1 < length; low += 2) pairs.emplace_back(low, low + 1);
  }
  return pairs;
}

/// Equal elements can be told apart by their positions, and floats by the sign of a zero or the bits of a NaN.
bool must_be_stable(const Node& sort) { return sort.gives_order || is_float(sort.type.element); }

/// Outside forms, and loops that launch nothing, the plan would interpret each operation of the network.
bool is_repeated(const Module& module, const Node& node) {
  const Id id = module[node.home].owner;
  if (id == Id::None) return false;
  const Node& owner = module[id];
  const auto may_launch = [&](const Node& inner) { return inner.is_parallel() && !module.constant(inner.operands[0]); };
  return owner.is_parallel() || (repeats(owner) && !holds_within(module, owner, may_launch)) ||
         is_repeated(module, owner);
}

bool is_small_sort(const Module& module, const Node& node) {
  const auto length = node.kind == Kind::Sort ? module.constant(node.shape[0]) : std::nullopt;
  return length && length->as_int() > 0 &&
         length->as_int() <= (must_be_stable(node) ? kLongestStableSort : kLongestSort) && is_repeated(module, node);
}

class SortUnroller : public Copier {
 public:
  using Copier::Copier;

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (!is_small_sort(source, node)) return copy(id);
    Ids positions;
    for (std::int64_t k = 0; k < source.constant(node.shape[0])->as_int(); ++k) positions.push_back(builder.i64(k));
    const Ids keys = elements(lookup(node.operands[0]), positions);
    if (must_be_stable(node)) {
      bind(id, builder.literal(stably_sorted(keys, node.gives_order ? positions : keys)));
    } else {
      bind(id, builder.literal(sorted(keys)));
    }
  }

  /// Reads through a flattened literal, such as a stencil's window, which then need not be stored.
  Ids elements(Id vector, const Ids& positions) {
    const Node& view = builder[vector];
    if (view.kind == Kind::View && view.operands[1] == builder.i64(0)) {
      const Ids scalars = scalars_of(view.operands[0]);
      if (scalars.size() >= positions.size()) return take(scalars, positions.size());
    }
    return mapped(positions, [&](Id position) { return builder.index(vector, {position}); });
  }

  /// The elements of nested literals, in order. None if a part is another kind of array.
  Ids scalars_of(Id value) const {
    const Node& node = builder[value];
    if (!node.type.is_array()) return {value};
    if (node.kind != Kind::Literal) return {};
    Ids scalars;
    for (const Id part : node.operands) {
      const Ids more = scalars_of(part);
      if (more.empty()) return {};
      append(scalars, more);
    }
    return scalars;
  }

  Ids sorted(Ids keys) {
    for (const auto& [low, high] : merging_network(static_cast<int>(keys.size()))) {
      const Id least = smaller(builder, keys[low], keys[high]);
      keys[high] = larger(builder, keys[low], keys[high]);
      keys[low] = least;
    }
    return keys;
  }

  /// The values, in the order of their keys.
  Ids stably_sorted(Ids keys, Ids values) {
    for (const auto& [low, high] : stable_network(static_cast<int>(keys.size()))) {
      const Id stays = are_in_order(keys[low], keys[high]);
      for (Ids* list : {&keys, &values}) {
        const Id x = (*list)[low];
        const Id y = (*list)[high];
        (*list)[low] = select(builder, stays, x, y);
        (*list)[high] = select(builder, stays, y, x);
      }
    }
    return values;
  }

  Id are_in_order(Id x, Id y) {
    const Id ascend = is_at_most(builder, x, y);
    return is_float(builder.type(y).element) ? either(builder, ascend, is_nan(builder, y)) : ascend;
  }
};

}  // namespace

std::optional<Module> unroll_small_sorts(const Module& module) {
  if (!any_node(module, [&](const Node& node) { return is_small_sort(module, node); })) return std::nullopt;
  return rebuild<SortUnroller>(module);
}

}  // namespace weft::passes
