#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "support/scalar.hpp"
#include "support/site.hpp"

namespace weft::interp {

using Shape = std::vector<std::int64_t>;

/// A scalar, or a dense row-major array. Copies share the bytes, which are written only while nobody else has them.
struct Value {
  Scalar scalar;  ///< The value at rank 0. Its type is the element type at every rank.
  Shape shape;
  std::shared_ptr<std::byte> data;

  ScalarType element() const { return scalar.type; }
  bool is_array() const { return !shape.empty(); }
  std::int64_t count() const;
  std::size_t bytes() const { return static_cast<std::size_t>(count()) * byte_size(element()); }

  // Positions count scalars from the start of the array.
  std::byte* address(std::int64_t position) const { return data.get() + position * byte_size(element()); }
  Scalar load(std::int64_t position) const { return Scalar::load(element(), address(position)); }
};

/// An uninitialised array. Throws weft::Error, naming `site`, if it does not fit in memory.
Value allocate(ScalarType element, Shape shape, const SitePtr& site);

/// `array` itself if nobody else has its bytes, or else a copy.
Value writable(Value array, const SitePtr& site);

/// The position of the element or row that `indices` pick. An index out of range is an internal fault.
std::int64_t position_of(const Value& array, std::span<const std::int64_t> indices);

/// An `item` without the shape of `array` after its leading axes is an internal fault.
void require_row_shape(const Value& array, std::size_t leading_axes, const Value& item);

/// Writes an element or row.
void store(const Value& array, std::span<const std::int64_t> indices, const Value& item);

/// Shares a run of the elements of `array`.
Value view(const Value& array, std::int64_t offset, Shape shape);

/// The elements of `vector` in stable order, NaN last and -0 equal to 0; or with `gives_order`, their positions.
Value sorted(const Value& vector, bool gives_order, const SitePtr& site);

}  // namespace weft::interp
