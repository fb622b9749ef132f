#pragma once

#include "runtime/storage.hpp"

namespace weft::runtime {

/// Storage of its own pages, full of junk, with a page that cannot be touched just after it or just before it. Null if
/// the system has no more to give.
Storage* allocate_guarded(std::size_t bytes, bool guards_end) noexcept;
/// For storage that is neither borrowed nor adopted.
bool is_guarded(const Storage* storage) noexcept;
/// Aborts if a byte between the storage and its guards has changed.
void recycle_guarded(Storage* storage) noexcept;

}  // namespace weft::runtime
