#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/builder.hpp"

namespace weft::ops {

enum class Form : std::uint8_t { Leaf, Tuple, Record };

/// Tuples and records over leaves, each of which is one scalar or one array of scalars.
///
/// An array of tuples is a tuple with a rank: each part is then the array of that part, with the same rank and shape.
/// A tuple of arrays has rank 0.
template <class Leaf>
struct Tree {
  Form form = Form::Leaf;
  int rank = 0;
  Leaf leaf{};
  std::vector<Tree> parts;
  std::vector<std::string> names;  ///< Of a record's parts.

  static Tree of(Leaf leaf, int rank = 0) { return {Form::Leaf, rank, leaf, {}, {}}; }
  static Tree tuple(std::vector<Tree> parts) { return {Form::Tuple, 0, {}, std::move(parts), {}}; }
  static Tree record(std::vector<std::string> names, std::vector<Tree> parts) {
    return {Form::Record, 0, {}, std::move(parts), std::move(names)};
  }

  bool is_leaf() const { return form == Form::Leaf; }
  bool is_array() const { return rank > 0; }
  bool is_scalar() const { return is_leaf() && rank == 0; }
  /// Whether this is a tuple or record with an array somewhere in it, which no array can have as its element.
  bool holds_arrays() const {
    for (const Tree& part : parts) {
      if (part.rank > rank || part.holds_arrays()) return true;
    }
    return false;
  }
  std::optional<std::size_t> position_of(std::string_view name) const {
    for (std::size_t position = 0; position < names.size(); ++position) {
      if (names[position] == name) return position;
    }
    return std::nullopt;
  }

  /// Exact: records with their fields in another order differ here, though not for same_type.
  bool operator==(const Tree&) const = default;
};

using Value = Tree<ir::Id>;
using Values = std::vector<Value>;
using ValueType = Tree<ScalarType>;

using Thunk = std::function<Value()>;
using Unary = std::function<Value(const Value&)>;
using Binary = std::function<Value(const Value&, const Value&)>;
using Nary = std::function<Value(const Values&)>;

/// A value whose type the operation may choose, as a literal neutral element needs.
using Seed = std::function<Value(const ValueType& element)>;
/// The seed that is `value` whatever is asked of it.
Seed fixed(Value value);

Value value_of(const ir::Builder& builder, ir::Id id);
ValueType type_of(const ir::Builder& builder, const Value& value);

/// The type of arrays of `element` at this rank; at rank 0, the element of an array type. It must hold no arrays.
ValueType with_rank(ValueType element, int rank);
/// Equality that ignores the order of a record's fields.
bool same_type(const ValueType& left, const ValueType& right);

/// As in the language: "f32", "(i64, bool[_])", "{x: f32, y: f32}[_, _]".
std::string to_string(const ValueType& type);
std::string type_name(const ir::Builder& builder, const Value& value);

/// The leaves from left to right.
ir::Ids leaves(const Value& value);
ir::Ids leaves(const Values& values);
std::vector<ir::Type> leaf_types(const ValueType& type);
/// The inverse of leaves.
Value assemble(const ValueType& type, std::span<const ir::Id> ids);
Values assemble(const std::vector<ValueType>& types, std::span<const ir::Id> ids);

/// Adds one parameter to the entry point for each leaf, and requires the fields of an array to agree in shape.
Value parameter(ir::Builder& builder, const ValueType& type);

/// `value`, with its records' fields in the order of `type`. If the types differ, fails with
/// "<what> must be <type>, but is <its type>".
Value conform(const ir::Builder& builder, std::string_view what, const Value& value, const ValueType& type);

/// The type that `function` gives for arguments of these types. What it builds stays out of the program.
ValueType probe(ir::Builder& builder, const std::vector<ValueType>& arguments, const Nary& function);

/// A part of a tuple or record; of an array of them, the array of that part.
Value field(const ir::Builder& builder, const Value& record, std::string_view name);
Value field(const ir::Builder& builder, const Value& tuple, std::size_t position);
/// `record` with one field replaced by a value of the same type.
Value with_field(ir::Builder& builder, const Value& record, std::string_view name, const Value& value);

}  // namespace weft::ops
