#pragma once

#include <cstddef>

#include "runtime/storage.hpp"

namespace weft::runtime {

/// The room for a Storage in front of its bytes, which is also their alignment.
constexpr std::size_t kBlockHeader = 64;
static_assert(sizeof(Storage) <= kBlockHeader);

/// Anything larger is a large block.
constexpr std::size_t kLargestSmall = std::size_t{128} << 10;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

/// The half of the pool that maps its blocks from the system. Null if memory is short.
Storage* allocate_large(std::size_t bytes) noexcept;
void recycle_large(Storage* storage) noexcept;
void shrink_large(Storage* storage, std::size_t bytes) noexcept;

}  // namespace weft::runtime
