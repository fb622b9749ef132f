#include "api/inputs.hpp"

#include <fmt/core.h>

#include <map>

#include "api/data.hpp"
#include "api/types.hpp"
#include "ops/arrays.hpp"

namespace weft::api {
namespace {

/// The bytes between a struct's bools are not 0 or 1, as every element of an array of Bool must be.
ScalarType flat_type(ScalarType field) { return field == ScalarType::Bool ? ScalarType::U8 : field; }

ir::Id multiply_add(ir::Builder& builder, ir::Id index, ir::Id factor, ir::Id offset) {
  return builder.scalar(ScalarOp::Add, {builder.scalar(ScalarOp::Mul, {index, factor}), offset});
}

}  // namespace

ops::Value Inputs::declare(ir::Builder& builder, const detail::Type& type, bool is_block) {
  if (type.stride > 0) return declare_structs(builder, type, is_block);
  const ops::ValueType whole = value_type(type);
  if (type.holds_arrays()) {
    ops::Value value{.form = whole.form, .names = whole.names};
    for (const detail::Type& part : parts_of(type)) value.parts.push_back(declare(builder, part, is_block));
    return value;
  }
  for (const ir::Type leaf : ops::leaf_types(whole)) {
    bindings_.push_back({leaf.element, leaf.rank});
    ++parameter_count_;
  }
  return ops::parameter(builder, whole);
}

ops::Value Inputs::declare_structs(ir::Builder& builder, const detail::Type& type, bool is_block) {
  const ops::ValueType element = ops::with_rank(value_type(type), 0);
  const std::vector<ir::Type> fields = ops::leaf_types(element);
  const std::vector<std::size_t> offsets = type.offsets();

  ops::Values sizes;
  for (int axis = is_block; axis < type.rank; ++axis)
    sizes.push_back(ops::Value::of(builder.parameter({ScalarType::I64})));

  Binding binding{.rank = type.rank, .stride = type.stride, .is_block = is_block};
  std::map<ScalarType, std::size_t> places;
  ops::Values memories;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const ScalarType flat = flat_type(fields[i].element);
    if (type.stride % byte_size(flat) != 0 || offsets[i] % byte_size(flat) != 0) {
      fail_at(builder.site(), fmt::format("an array of the packed struct {} has misaligned fields, so it cannot be "
                                          "borrowed; copy it into a weft::Buffer first",
                                          to_string(element)));
    }
    if (!places.try_emplace(flat, memories.size()).second) continue;
    memories.push_back(ops::parameter(builder, ops::ValueType::of(flat, is_block ? 2 : 1)));
    binding.flat_types.push_back(flat);
  }
  parameter_count_ += sizes.size() + memories.size();
  bindings_.push_back(std::move(binding));

  const auto read = [&](const ops::Values& vectors, const ops::Values& indices) {
    ir::Id position = indices.empty() ? builder.i64(0) : indices.front().leaf;
    for (std::size_t axis = 1; axis < indices.size(); ++axis) {
      position = multiply_add(builder, position, sizes[axis].leaf, indices[axis].leaf);
    }
    ir::Ids scalars;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const ScalarType flat = flat_type(fields[i].element);
      const auto in_elements = [&](std::size_t bytes) { return builder.i64(std::int64_t(bytes) / byte_size(flat)); };
      const ir::Id index = multiply_add(builder, position, in_elements(type.stride), in_elements(offsets[i]));
      scalars.push_back(builder.cast(fields[i].element, builder.index(vectors[places[flat]].leaf, {index})));
    }
    return ops::assemble(element, scalars);
  };
  const auto read_all = [&](const ops::Values& vectors) {
    if (sizes.empty()) return read(vectors, {});
    return ops::generate(builder, ops::Value::tuple(sizes),
                         [&](const ops::Values& indices) { return read(vectors, indices); });
  };
  return is_block ? ops::map(builder, read_all, memories) : read_all(memories);
}

void Inputs::bind(detail::Slot* slots, runtime::Datum* data) const {
  for (const Binding& binding : bindings_) {
    detail::Slot& slot = *slots++;
    if (binding.stride == 0) {
      take(slot, binding.element, binding.rank, *data++);
      continue;
    }
    std::uint64_t bytes = binding.stride;
    for (int axis = binding.is_block; axis < binding.rank; ++axis) {
      data++->scalar = {ScalarType::I64, static_cast<std::uint64_t>(slot.sizes[axis])};
      bytes *= slot.sizes[axis];
    }
    for (const ScalarType type : binding.flat_types) {
      const std::array shape{slot.sizes[0], static_cast<std::int64_t>(bytes / byte_size(type))};
      borrow_array(slot.block.data, type, std::span(shape).last(binding.is_block ? 2 : 1), *data++);
    }
  }
}

}  // namespace weft::api
