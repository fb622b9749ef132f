// Where arrays live, and the array operations that have no regions.

#include "ir/walk.hpp"
#include "nest/lowering.hpp"
#include "support/lists.hpp"

namespace weft::nest {

Lowered Lowering::allocate(ScalarType element, const Ids& sizes, const SitePtr& site) {
  const Id storage = out.allocate(element, sizes, site);
  exclusive_.insert(storage);
  return {storage, out.i64(0), sizes};
}

Lowered Lowering::output(ir::Id id, const Ids& sizes) {
  if (const auto place = places_.find(id); place != places_.end()) {
    // A size that is merely checked to be the same may be checked only after the row is written.
    const auto same = [&](Id size, Id room) { return room == size || room == out.max(size, out.i64(0)); };
    const Lowered& room = place->second;
    if (std::equal(sizes.begin(), sizes.end(), room.sizes.begin(), same)) return room;
  }
  return allocate(module[id].type.element, sizes, module[id].site);
}

/// Asks that the array `id`, if it has yet to be made, be made at `place`.
void Lowering::offer_place(ir::Id id, const Lowered& place) {
  const ir::Node& node = module[id];
  const ir::Kind kind = module[ir::producer_of(module, id)].kind;
  if (!node.type.is_array() || kind == ir::Kind::Param) return;
  if (kind == ir::Kind::Generate || kind == ir::Kind::Reduce || kind == ir::Kind::Scan || kind == ir::Kind::Literal) {
    places_[id] = place;
  }
  if (kind != ir::Kind::Literal || node.type.rank == 1) return;
  if (out.program().integer(place.sizes[0]) != static_cast<std::int64_t>(node.operands.size())) return;
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    offer_place(node.operands[k], row(place, {out.i64(static_cast<std::int64_t>(k))}));
  }
}

Lowered Lowering::row(const Lowered& array, const Ids& indices) {
  const Ids sizes = drop(array.sizes, indices.size());
  if (indices.empty()) return array;
  // The last index is added last, since it is usually the one that changes fastest.
  Id leading = out.i64(0);
  for (std::size_t axis = 0; axis + 1 < indices.size(); ++axis) {
    leading = out.times(out.plus(leading, indices[axis]), array.sizes[axis + 1]);
  }
  const Id stride = out.product(sizes);
  const Id start = out.plus(array.offset, out.times(leading, stride));
  return {array.id, out.plus(start, out.times(indices.back(), stride)), sizes};
}

void Lowering::write(const Lowered& place, const Lowered& value) {
  if (!value.is_array()) return out.store(place.id, place.offset, value.id);
  if (place.id != value.id || place.offset != value.offset) copy_elements(place, value);
}

void Lowering::for_each_element(const Ids& sizes, const std::function<void(Id)>& body) {
  if (sizes.empty()) return body(out.i64(0));
  out.for_loop(out.i64(0), out.product(sizes), body, {.parallel = true});
}

void Lowering::copy_elements(const Lowered& to, const Lowered& from) {
  if (!writes_kernel()) {
    out.add({Kind::Copy, {to.id, to.offset, from.id, from.offset, out.product(from.sizes)}});
    return;
  }
  for_each_element(
      from.sizes, [&](Id k) { out.store(to.id, out.plus(to.offset, k), out.load(from.id, out.plus(from.offset, k))); });
}

Lowered Lowering::copy_of(const Lowered& array, const SitePtr& site) {
  Lowered copy = allocate(out.type(array.id), array.sizes, site);
  copy_elements(copy, array);
  return copy;
}

void Lowering::lower_literal(ir::Id id) {
  const ir::Ids& elements = module[id].operands;
  const Lowered array =
      output(id, joined({out.i64(static_cast<std::int64_t>(elements.size()))}, value(elements[0]).sizes));
  for (std::size_t k = 0; k < elements.size(); ++k) {
    write(row(array, {out.i64(static_cast<std::int64_t>(k))}), value(elements[k]));
  }
  define(id, array);
}

void Lowering::lower_view(ir::Id id) {
  const ir::Ids& operands = module[id].operands;
  const bool outlives_view = !frames_.back().owned.contains(operands[0]);
  const Lowered source = outlives_view ? value(operands[0]) : take(operands[0]);
  const Lowered view{source.id, out.plus(source.offset, scalar(operands[1])), scalars(drop(operands, 2))};
  if (outlives_view) {
    values_[id] = view;
  } else {
    define(id, view);
  }
}

void Lowering::lower_update(ir::Id id) {
  const ir::Ids& operands = module[id].operands;
  const Lowered array = take_writable(operands.front());
  write(row(array, scalars({operands.begin() + 1, operands.end() - 1})), value(operands.back()));
  define(id, array);
}

void Lowering::lower_sort(ir::Id id) {
  const ir::Node& node = module[id];
  const Lowered keys = value(node.operands[0]);
  const Lowered sorted = allocate(node.type.element, keys.sizes, node.site);
  out.add({.kind = Kind::Sort,
           .operands = {sorted.id, keys.id, keys.offset, keys.sizes[0]},
           .message = out.message(node.site, "out of memory: cannot sort {} elements", keys.sizes),
           .gives_order = node.gives_order,
           .site = node.site});
  define(id, sorted);
}

}  // namespace weft::nest
