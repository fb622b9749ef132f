#include "runtime/large_blocks.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>

#include <cstdio>
#include <limits>
#include <mutex>
#include <new>
#include <type_traits>

#include "runtime/pool.hpp"
#include "support/fork.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
/// Blocks start at different places within this span, so that arrays walked in step fall in different cache sets.
constexpr std::size_t kStaggerSpan = 4096;
constexpr std::size_t kStaggers = 61;
constexpr std::size_t kStaggerStep = 17 * kBlockHeader;
/// Address space is mapped this much at a time, so that blocks of changing sizes can share pages.
constexpr std::size_t kRegionBytes = std::size_t{1} << 30;
/// Bounds the search for a fitting hole.
constexpr int kMaxHoles = 1024;

std::size_t limit_in_file(const char* path) {
  std::size_t limit = std::numeric_limits<std::size_t>::max();
  if (std::FILE* file = std::fopen(path, "re")) {
    if (std::size_t number = 0; std::fscanf(file, "%zu", &number) == 1) limit = number;
    std::fclose(file);
  }
  return limit;
}

/// Memory plus swap. The system would promise more, and kill the process when it came to use it.
std::size_t machine_bytes() {
  static const std::size_t bytes = [] {
    struct sysinfo info {};
    sysinfo(&info);
    return std::min({info.totalram * info.mem_unit, limit_in_file("/sys/fs/cgroup/memory.max"),
                     limit_in_file("/sys/fs/cgroup/memory/memory.limit_in_bytes")}) +
           info.totalswap * info.mem_unit;
  }();
  return bytes;
}

std::size_t block_length(std::size_t capacity) {
  return round_up(kBlockHeader + kStaggerSpan + capacity, static_cast<std::size_t>(getpagesize()));
}

std::byte* map_pages(std::size_t length) {
  const std::size_t slack = length >= kHugePage ? kHugePage : 0;
  void* const mapping = mmap(nullptr, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  auto* const start = static_cast<std::byte*>(mapping);
  if (slack == 0) return start;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(start) % kHugePage;
  if (skipped != 0) munmap(start, skipped);
  munmap(start + skipped + length, slack - skipped);
  madvise(start + skipped, length, MADV_HUGEPAGE);
  return start + skipped;
}

/// Cuts blocks from mapped address space, and keeps freed ones mapped, since faulting fresh pages in costs more than
/// most kernels. Neighbouring holes merge, so pages that one size has touched serve any other.
class LargeBlocks {
 public:
  Storage* allocate(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes > machine_bytes() || live_bytes_ + bytes > machine_bytes()) return nullptr;
    const std::size_t length = block_length(bytes);
    Hole* hole = best_fit(length);
    if (hole == nullptr && grow(length)) hole = best_fit(length);
    if (hole == nullptr) return nullptr;
    std::byte* const start = hole->start;
    *hole = {start + length, hole->length - length};
    kept_bytes_ -= length;
    if (hole->length == 0) remove(hole);
    live_bytes_ += bytes;
    const std::size_t stagger =
        reinterpret_cast<std::uintptr_t>(start) / kStaggerSpan % kStaggers * kStaggerStep % kStaggerSpan;
    return new (start) Storage{.data = start + kBlockHeader + stagger, .capacity = bytes};
  }

  void recycle(Storage* storage) {
    const std::lock_guard lock(mutex_);
    live_bytes_ -= storage->capacity;
    keep({reinterpret_cast<std::byte*>(storage), block_length(storage->capacity)});
    keep_at_most(machine_bytes() / 4);
  }

  void shrink(Storage* storage, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const std::size_t length = block_length(bytes);
    const std::size_t spare = block_length(storage->capacity) - length;
    live_bytes_ -= storage->capacity - bytes;
    storage->capacity = bytes;
    if (spare > 0) keep({reinterpret_cast<std::byte*>(storage) + length, spare});
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    keep_at_most(0);
  }

 private:
  struct Hole {
    std::byte* start;
    std::size_t length;
  };

  Hole* end() { return holes_ + hole_count_; }
  void remove(Hole* hole) { *hole = holes_[--hole_count_]; }

  /// The smallest, which leaves the untouched end of a region for last.
  Hole* best_fit(std::size_t length) {
    Hole* best = nullptr;
    for (Hole* hole = holes_; hole != end(); ++hole) {
      if (hole->length >= length && (best == nullptr || hole->length < best->length)) best = hole;
    }
    return best;
  }

  bool grow(std::size_t needed) {
    const std::size_t comfortable = machine_bytes() / 2;
    keep_at_most(comfortable - std::min(comfortable, live_bytes_ + needed));
    std::size_t length = round_up(std::max(needed, std::min(kRegionBytes, machine_bytes() / 8)), kHugePage);
    std::byte* start = map_pages(length);
    if (start == nullptr) {
      keep_at_most(0);
      length = needed;
      start = map_pages(length);
    }
    if (start != nullptr) keep({start, length});
    return start != nullptr;
  }

  void keep(Hole added) {
    kept_bytes_ += added.length;
    for (Hole* hole = holes_; hole != end();) {
      if (hole->start + hole->length != added.start && added.start + added.length != hole->start) {
        ++hole;
        continue;
      }
      added = {std::min(added.start, hole->start), added.length + hole->length};
      remove(hole);
    }
    if (hole_count_ == kMaxHoles) unmap(best_fit(0));
    holes_[hole_count_++] = added;
  }

  void unmap(Hole* hole) {
    munmap(hole->start, hole->length);
    kept_bytes_ -= hole->length;
    remove(hole);
  }

  void keep_at_most(std::size_t bytes) {
    while (kept_bytes_ > bytes)
      unmap(std::max_element(holes_, end(), [](Hole x, Hole y) { return x.length < y.length; }));
  }

  ForkSafe<> mutex_;
  Hole holes_[kMaxHoles] = {};
  int hole_count_ = 0;
  std::size_t kept_bytes_ = 0;
  std::size_t live_bytes_ = 0;
};

static_assert(std::is_trivially_destructible_v<LargeBlocks>, "static destructors may still recycle storage");
constinit LargeBlocks large_blocks;

}  // namespace

Storage* allocate_large(std::size_t bytes) noexcept { return large_blocks.allocate(bytes); }

void recycle_large(Storage* storage) noexcept { large_blocks.recycle(storage); }

void shrink_large(Storage* storage, std::size_t bytes) noexcept { large_blocks.shrink(storage, bytes); }

void trim_pool() noexcept { large_blocks.trim(); }

}  // namespace weft::runtime
