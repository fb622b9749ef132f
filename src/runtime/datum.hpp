#pragma once

#include <array>
#include <span>

#include "runtime/storage.hpp"
#include "support/scalar.hpp"

namespace weft::runtime {

/// The highest rank of an argument or result.
constexpr int kMaxRank = 12;

/// An argument or result of a program: a scalar, or a dense row-major array.
struct Datum {
  Scalar scalar;  ///< The value at rank 0. Its type is the element type at every rank.
  int rank = 0;
  StorageRef storage;
  std::int64_t offset = 0;  ///< In elements.
  std::array<std::int64_t, kMaxRank> sizes;

  ScalarType element() const { return scalar.type; }
  std::span<const std::int64_t> shape() const { return {sizes.data(), static_cast<std::size_t>(rank)}; }
  std::byte* data() const { return storage->data + offset * byte_size(element()); }
  std::int64_t count() const {
    std::uint64_t count = 1;  // Sizes beside a zero may overflow on the way.
    for (const std::int64_t size : shape()) count *= size;
    return static_cast<std::int64_t>(count);
  }
};

}  // namespace weft::runtime
