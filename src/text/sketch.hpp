#pragma once

#include "ops/value.hpp"

namespace weft::text {

/// What is known of one scalar type. Later kinds know more.
struct Wish {
  enum class Kind : std::uint8_t {
    Anything,  ///< The elements of `[]`.
    Integer,   ///< A literal that any numeric type may hold.
    Decimal,   ///< A literal that needs a float type.
    Typed,
  };

  Kind kind = Kind::Anything;
  ScalarType type = ScalarType::I64;  ///< Unless Typed, the one to take when there is no context.

  static Wish literal(bool decimal) { return decimal ? Wish{Kind::Decimal, ScalarType::F64} : Wish{Kind::Integer}; }
  bool is_typed() const { return kind == Kind::Typed; }
};

/// A type in which some scalar types are still open, because only literals have met there.
using Sketch = ops::Tree<Wish>;

Sketch sketch_of(const ops::ValueType& type);
/// The type that the sketch comes to with no further context.
ops::ValueType default_type(const Sketch& sketch);
bool is_open(const Sketch& sketch);

/// What values that must agree know between them. Where they cannot agree the left one wins, and the operation that
/// gets them reports it. A leaf meets every part of a tuple or record.
Wish merge(Wish left, Wish right);
Sketch merge(const Sketch& left, const Sketch& right);

/// The sketch of arrays of this rank that have the same elements.
Sketch at_rank(Sketch sketch, int rank);

/// What `whole` says of the part at `position` of a tuple, or of a record with these `names`; null if nothing.
const Sketch* part_of(const Sketch& whole, const std::vector<std::string>& names, std::size_t position);

/// A text that only equal sketches share.
std::string fingerprint(const Sketch& sketch);

}  // namespace weft::text
