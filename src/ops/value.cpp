#include "ops/value.hpp"

#include <algorithm>

#include "ops/staging.hpp"

namespace weft::ops {
namespace {

template <class To, class From, class Function>
Tree<To> convert(const Tree<From>& tree, const Function& function) {
  Tree<To> result{tree.form, tree.rank, {}, {}, tree.names};
  if (tree.is_leaf()) result.leaf = function(tree);
  result.parts.reserve(tree.parts.size());
  for (const Tree<From>& part : tree.parts) result.parts.push_back(convert<To>(part, function));
  return result;
}

template <class Leaf, class Function>
void visit_leaves(const Tree<Leaf>& tree, const Function& function) {
  if (tree.is_leaf()) function(tree);
  for (const Tree<Leaf>& part : tree.parts) visit_leaves(part, function);
}

/// `tree` with its fields in the order of `type`, if it has that structure.
template <class Leaf>
std::optional<Tree<Leaf>> reordered(const Tree<Leaf>& tree, const ValueType& type) {
  if (tree.form != type.form || tree.parts.size() != type.parts.size()) return std::nullopt;
  Tree<Leaf> result{tree.form, tree.rank, tree.leaf, {}, type.names};
  for (std::size_t i = 0; i < type.parts.size(); ++i) {
    const std::optional<std::size_t> position = type.form == Form::Record ? tree.position_of(type.names[i]) : i;
    std::optional<Tree<Leaf>> part = position ? reordered(tree.parts[*position], type.parts[i]) : std::nullopt;
    if (!part) return std::nullopt;
    result.parts.push_back(std::move(*part));
  }
  return result;
}

std::string describe(const ValueType& type, int outer_rank) {
  std::string text;
  for (std::size_t i = 0; i < type.parts.size(); ++i) {
    if (i > 0) text += ", ";
    if (type.form == Form::Record) text += type.names[i] + ": ";
    text += describe(type.parts[i], type.rank);
  }
  switch (type.form) {
    case Form::Leaf: text = name_of(type.leaf); break;
    case Form::Tuple: text = "(" + text + ")"; break;
    case Form::Record: text = "{" + text + "}"; break;
  }
  for (int axis = outer_rank; axis < type.rank; ++axis) text += axis == outer_rank ? "[_" : ", _";
  return type.rank > outer_rank ? text + "]" : text;
}

void require_fields_agree(Builder& builder, const Value& value) {
  if (!value.is_array()) {
    for (const Value& part : value.parts) require_fields_agree(builder, part);
    return;
  }
  const Ids fields = leaves(value);
  for (const Id field : drop(fields, 1)) same_sizes(builder, builder.shape(fields.front()), builder.shape(field));
}

std::size_t field_position(const Builder& builder, const Value& record, std::string_view name) {
  const std::optional<std::size_t> position = record.position_of(name);
  if (!position) fail(builder, "{} has no field '{}'", type_name(builder, record), name);
  return *position;
}

}  // namespace

Seed fixed(Value value) {
  return [value = std::move(value)](const ValueType&) { return value; };
}

Value value_of(const Builder& builder, Id id) { return Value::of(id, builder.type(id).rank); }

ValueType type_of(const Builder& builder, const Value& value) {
  return convert<ScalarType>(value, [&](const Value& leaf) { return builder.type(leaf.leaf).element; });
}

ValueType with_rank(ValueType element, int rank) {
  element.rank = rank;
  for (ValueType& part : element.parts) part = with_rank(std::move(part), rank);
  return element;
}

bool same_type(const ValueType& left, const ValueType& right) { return reordered(left, right) == right; }

std::string to_string(const ValueType& type) { return describe(type, 0); }

std::string type_name(const Builder& builder, const Value& value) { return to_string(type_of(builder, value)); }

Ids leaves(const Value& value) {
  Ids ids;
  visit_leaves(value, [&](const Value& leaf) { ids.push_back(leaf.leaf); });
  return ids;
}

Ids leaves(const Values& values) {
  Ids ids;
  for (const Value& value : values) ids = joined(std::move(ids), leaves(value));
  return ids;
}

std::vector<ir::Type> leaf_types(const ValueType& type) {
  std::vector<ir::Type> types;
  visit_leaves(type, [&](const ValueType& leaf) { types.push_back({leaf.leaf, leaf.rank}); });
  return types;
}

Value assemble(const ValueType& type, std::span<const Id> ids) {
  std::size_t next = 0;
  return convert<Id>(type, [&](const ValueType&) {
    if (next == ids.size()) internal_fault("too few leaves for " + to_string(type));
    return ids[next++];
  });
}

Values assemble(const std::vector<ValueType>& types, std::span<const Id> ids) {
  return assemble(ValueType::tuple(types), ids).parts;
}

Value parameter(Builder& builder, const ValueType& type) {
  Ids ids;
  for (const ir::Type leaf : leaf_types(type)) ids.push_back(builder.parameter(leaf));
  Value value = assemble(type, ids);
  require_fields_agree(builder, value);
  return value;
}

Value conform(const Builder& builder, std::string_view what, const Value& value, const ValueType& type) {
  std::optional<Value> result = reordered(value, type);
  if (!result || type_of(builder, *result) != type) {
    const std::string ranks = value.rank == type.rank ? "" : fmt::format(" (rank {}, not {})", value.rank, type.rank);
    fail(builder, "{} must be {}, but is {}{}", what, to_string(type), type_name(builder, value), ranks);
  }
  return std::move(*result);
}

ValueType probe(Builder& builder, const std::vector<ValueType>& arguments, const Nary& function) {
  ValueType result;
  builder.region(Builder::Flow::Branch, leaf_types(ValueType::tuple(arguments)), [&](const Ids& params) {
    result = type_of(builder, call_back(builder, function, assemble(arguments, params)));
    return Ids{};
  });
  return result;
}

Value field(const Builder& builder, const Value& record, std::string_view name) {
  return record.parts[field_position(builder, record, name)];
}

Value field(const Builder& builder, const Value& tuple, std::size_t position) {
  if (tuple.form != Form::Tuple || position >= tuple.parts.size()) {
    fail(builder, "{} has no position {}", type_name(builder, tuple), position);
  }
  return tuple.parts[position];
}

Value with_field(Builder& builder, const Value& record, std::string_view name, const Value& value) {
  Value result = record;
  Value& part = result.parts[field_position(builder, record, name)];
  part = conform(builder, fmt::format("the field {}", name), value, type_of(builder, part));
  if (record.is_array()) same_sizes(builder, extents(builder, record), extents(builder, part));
  return result;
}

}  // namespace weft::ops
