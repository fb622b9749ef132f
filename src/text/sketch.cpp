#include "text/sketch.hpp"

#include <algorithm>

namespace weft::text {
namespace {

template <class To, class From, class Convert>
ops::Tree<To> with_leaves(const ops::Tree<From>& tree, Convert convert) {
  ops::Tree<To> result{tree.form, tree.rank, tree.is_leaf() ? convert(tree.leaf) : To{}, {}, tree.names};
  for (const ops::Tree<From>& part : tree.parts) result.parts.push_back(with_leaves<To>(part, convert));
  return result;
}

}  // namespace

Sketch sketch_of(const ops::ValueType& type) {
  return with_leaves<Wish>(type, [](ScalarType scalar) { return Wish{Wish::Kind::Typed, scalar}; });
}

ops::ValueType default_type(const Sketch& sketch) {
  return with_leaves<ScalarType>(sketch, [](Wish wish) { return wish.type; });
}

bool is_open(const Sketch& sketch) {
  return sketch.is_leaf() ? !sketch.leaf.is_typed() : std::ranges::any_of(sketch.parts, is_open);
}

Wish merge(Wish left, Wish right) { return right.kind > left.kind ? right : left; }

Sketch merge(const Sketch& left, const Sketch& right) {
  const Sketch& shaped = left.is_leaf() ? right : left;
  Sketch result{shaped.form, std::max(left.rank, right.rank), merge(left.leaf, right.leaf), {}, shaped.names};
  for (std::size_t position = 0; position < shaped.parts.size(); ++position) {
    const Sketch* theirs = part_of(right, shaped.names, position);
    const Sketch& ours = left.is_leaf() ? left : left.parts[position];
    result.parts.push_back(theirs != nullptr ? merge(ours, *theirs) : ours);
  }
  return result;
}

Sketch at_rank(Sketch sketch, int rank) {
  sketch.rank = rank;
  for (Sketch& part : sketch.parts) part = at_rank(std::move(part), rank);
  return sketch;
}

const Sketch* part_of(const Sketch& whole, const std::vector<std::string>& names, std::size_t position) {
  if (whole.is_leaf()) return &whole;
  if (names.empty())
    return whole.form == ops::Form::Tuple && position < whole.parts.size() ? &whole.parts[position] : nullptr;
  const std::optional<std::size_t> found = whole.position_of(names[position]);
  return found ? &whole.parts[*found] : nullptr;
}

std::string fingerprint(const Sketch& sketch) {
  std::string text = std::to_string(sketch.rank);
  if (sketch.is_leaf()) return text + (sketch.leaf.is_typed() ? "=" : "?") + std::string(name_of(sketch.leaf.type));
  text += '(';
  for (std::size_t position = 0; position < sketch.parts.size(); ++position) {
    if (!sketch.names.empty()) text += sketch.names[position] + ':';
    text += fingerprint(sketch.parts[position]) + ',';
  }
  return text + ')';
}

}  // namespace weft::text
