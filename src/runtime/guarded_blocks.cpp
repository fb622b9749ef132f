// A mapping holds a page for the Storage, a guard, the bytes, and another guard.

#include "runtime/guarded_blocks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "runtime/large_blocks.hpp"

namespace weft::runtime {
namespace {

constexpr std::byte kJunk{0xA5};

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

/// The pages that hold the bytes.
struct Inside {
  Inside(void* mapping, std::size_t bytes)
      : begin(static_cast<std::byte*>(mapping) + 2 * page_size()), end(begin + round_up(bytes, page_size())) {}

  std::byte* begin;
  std::byte* end;
};

std::size_t mapping_size(std::size_t bytes) { return round_up(bytes, page_size()) + 3 * page_size(); }

}  // namespace

Storage* allocate_guarded(std::size_t bytes, bool guards_end) noexcept {
  constexpr std::size_t kLargest = std::size_t{1} << 30;
  if (bytes > kLargest) return nullptr;
  void* const mapping = mmap(nullptr, mapping_size(bytes), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const Inside inside(mapping, bytes);
  if (mprotect(mapping, page_size(), PROT_READ | PROT_WRITE) != 0 ||
      mprotect(inside.begin, inside.end - inside.begin, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, mapping_size(bytes));
    return nullptr;
  }
  std::fill(inside.begin, inside.end, kJunk);
  return new (mapping)
      Storage{.data = guards_end ? inside.end - round_up(bytes, kBlockHeader) : inside.begin, .capacity = bytes};
}

/// Every other block of the pool has its bytes within a page of its Storage.
bool is_guarded(const Storage* storage) noexcept {
  return storage->data >= reinterpret_cast<const std::byte*>(storage) + 2 * page_size();
}

void recycle_guarded(Storage* storage) noexcept {
  const Inside inside(storage, storage->capacity);
  const auto is_junk = [](std::byte byte) { return byte == kJunk; };
  if (!std::all_of(inside.begin, storage->data, is_junk) ||
      !std::all_of(storage->data + storage->capacity, inside.end, is_junk)) {
    std::fputs("weft: internal fault: something wrote outside an array\n", stderr);
    std::abort();
  }
  munmap(storage, mapping_size(storage->capacity));
}

}  // namespace weft::runtime
