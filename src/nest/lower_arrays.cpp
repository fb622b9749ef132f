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

Lowered Lowering::output(ir::Id id, const Ids& sizes, const ir::Ids& spares) {
  if (auto place = offered_place(id, sizes)) return *place;
  if (frames_.empty()) return allocate(module[id].type.element, sizes, module[id].site);
  Frame& frame = frames_.back();
  for (const ir::Id spare : spares) {
    const bool is_callers =
        module[spare].kind == ir::Kind::Param && module[spare].home == module[ir::FunctionId::Entry].body;
    if (is_callers || !dies_here(spare) || frame.overwritten.contains(spare)) continue;
    const Lowered& old = value(spare);
    const bool surely_fits = exclusive_.contains(old.id) && old.sizes == sizes;
    // Deciding as it runs would cost a kernel its vectors.
    if (!surely_fits && writes_kernel()) continue;
    frame.overwritten.insert(spare);
    if (!surely_fits) return reuse_or_allocate(old, sizes, module[id].site);
    frame.owned.erase(spare);
    return old;
  }
  return allocate(module[id].type.element, sizes, module[id].site);
}

Lowered Lowering::reuse_or_allocate(const Lowered& spare, const Ids& sizes, const SitePtr& site) {
  Id fits = out.add({Kind::IsUnique, {spare.id}}, {{ScalarType::Bool}})[0];
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    fits = out.compute(ScalarOp::And, {fits, out.compute(ScalarOp::Eq, {sizes[axis], spare.sizes[axis]})});
  }
  const auto reuse = [&] { return Lowereds{{out.retain(spare.id), spare.offset, sizes}}; };
  Lowered array = choose(fits, reuse, [&] { return Lowereds{allocate(out.type(spare.id), sizes, site)}; })[0];
  array.streaming = out.compute(ScalarOp::Not, {fits});
  return array;
}

/// A size that is merely checked to be the same may be checked only after the row is written.
bool Lowering::fills_place(const Ids& sizes, const Ids& room) const {
  const auto same = [&](Id size, Id space) { return out.same_product({size}, {space}); };
  return std::equal(sizes.begin(), sizes.end(), room.begin(), same);
}

std::optional<Lowered> Lowering::offered_place(ir::Id id, const Ids& sizes) {
  const auto place = places_.find(id);
  if (place == places_.end()) return std::nullopt;
  Lowered room = place->second.room;
  if (!place->second.any_shape) return fills_place(sizes, room.sizes) ? std::optional(room) : std::nullopt;
  if (!out.same_product(sizes, room.sizes)) return std::nullopt;
  room.sizes = sizes;
  return room;
}

/// Asks that the array `id`, if it has yet to be made, be made at `place`.
void Lowering::offer_place(ir::Id id, const Lowered& place, bool any_shape) {
  const ir::Node& node = module[id];
  const ir::Kind kind = module[ir::producer_of(module, id)].kind;
  if (!node.type.is_array()) return;
  if (kind == ir::Kind::View && module.constant(node.operands[1]) == Scalar{})
    offer_place(node.operands[0], place, true);
  if (kind == ir::Kind::Generate || kind == ir::Kind::Reduce || kind == ir::Kind::Scan || kind == ir::Kind::Literal) {
    places_[id] = {place, any_shape};
  }
  if (any_shape || kind != ir::Kind::Literal || node.type.rank == 1) return;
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
  return {array.id, out.plus(start, out.times(indices.back(), stride)), sizes, array.streaming};
}

void Lowering::write(const Lowered& place, const Lowered& value) {
  if (!value.is_array()) return out.store(place.id, place.offset, value.id, place.streaming);
  if (place.id != value.id || place.offset != value.offset) copy_elements(place, value);
}

Lowereds Lowering::shrunk(Lowereds values) {
  for (const Lowered& value : values) {
    if (value.is_array()) out.add({Kind::Shrink, {value.id, value.sizes[0]}});
  }
  return values;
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
  for_each_element(from.sizes, [&](Id k) {
    out.store(to.id, out.plus(to.offset, k), out.load(from.id, out.plus(from.offset, k)), to.streaming);
  });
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

Lowered Lowering::sorted(const ir::Node& node) {
  const Lowered keys = value(node.operands[0]);
  Lowered result = allocate(node.type.element, keys.sizes, node.site);
  out.add({.kind = Kind::Sort,
           .operands = {result.id, keys.id, keys.offset, keys.sizes[0]},
           .message = out.message(node.site, "out of memory: cannot sort {} elements", keys.sizes),
           .gives_order = node.gives_order,
           .site = node.site});
  return result;
}

}  // namespace weft::nest
