#include "runtime/large_blocks.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <limits>
#include <mutex>
#include <new>
#include <type_traits>

#include "runtime/pool.hpp"
#include "runtime/storage_list.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
/// Blocks start at different places within this span, so that arrays walked in step fall in different cache sets.
constexpr std::size_t kStaggerSpan = 4096;
constexpr std::size_t kStaggerStep = 17 * kBlockHeader;
/// Bounds the search for a fitting block.
constexpr int kMaxKeptBlocks = 512;
constexpr std::size_t kKeptAllowance = std::size_t{256} << 20;

std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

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

/// The last huge page is completed only if half of it is used.
std::size_t mapping_length(std::size_t capacity) {
  const std::size_t used = kBlockHeader + kStaggerSpan + capacity;
  return round_up(used, used % kHugePage >= kHugePage / 2 ? kHugePage : static_cast<std::size_t>(getpagesize()));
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

/// Keeps freed blocks mapped, since faulting fresh pages in costs more than most kernels.
class LargeBlocks {
 public:
  Storage* allocate(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    Storage* storage = best_fit(bytes);
    if (storage != nullptr) {
      stop_keeping(storage);
      storage->references.store(1, std::memory_order_relaxed);
    } else {
      storage = map_block(bytes);
      if (storage == nullptr) return nullptr;
    }
    live_bytes_ += storage->capacity;
    peak_bytes_ = std::max(peak_bytes_, live_bytes_);
    return storage;
  }

  void recycle(Storage* storage) {
    const std::lock_guard lock(mutex_);
    live_bytes_ -= storage->capacity;
    link_first(kept_, storage);
    if (oldest_ == nullptr) oldest_ = storage;
    kept_bytes_ += storage->capacity;
    if (++kept_blocks_ > kMaxKeptBlocks) unmap_oldest();
    keep_at_most(std::min(machine_bytes() / 4, kKeptAllowance + 2 * peak_bytes_));
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    keep_at_most(0);
  }

 private:
  /// Of equal ones the newest, which may still be in the cache.
  Storage* best_fit(std::size_t bytes) const {
    Storage* best = nullptr;
    for (Storage* block = kept_; block != nullptr; block = block->next) {
      const bool fits = block->capacity >= bytes && block->capacity - bytes <= bytes / 4;
      if (fits && (best == nullptr || block->capacity < best->capacity)) best = block;
    }
    return best;
  }

  Storage* map_block(std::size_t bytes) {
    if (bytes > machine_bytes() || live_bytes_ + bytes > machine_bytes()) return nullptr;
    const std::size_t capacity = round_up(bytes, std::bit_floor(bytes) / 8);
    const std::size_t comfortable = machine_bytes() / 2;
    keep_at_most(comfortable - std::min(comfortable, live_bytes_ + capacity));

    std::byte* start = map_pages(mapping_length(capacity));
    if (start == nullptr) {
      keep_at_most(0);
      start = map_pages(mapping_length(capacity));
      if (start == nullptr) return nullptr;
    }
    stagger_ = (stagger_ + kStaggerStep) % kStaggerSpan;
    return new (start) Storage{.data = start + kBlockHeader + stagger_, .capacity = capacity};
  }

  void stop_keeping(Storage* storage) {
    if (storage == oldest_) oldest_ = storage->previous;
    unlink(kept_, storage);
    kept_bytes_ -= storage->capacity;
    --kept_blocks_;
  }

  void unmap_oldest() {
    Storage* const storage = oldest_;
    stop_keeping(storage);
    munmap(storage, mapping_length(storage->capacity));
  }

  void keep_at_most(std::size_t bytes) {
    while (kept_bytes_ > bytes) unmap_oldest();
  }

  std::mutex mutex_;
  Storage* kept_ = nullptr;  ///< Newest first.
  Storage* oldest_ = nullptr;
  int kept_blocks_ = 0;
  std::size_t kept_bytes_ = 0;
  std::size_t live_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  std::size_t stagger_ = 0;
};

static_assert(std::is_trivially_destructible_v<LargeBlocks>, "static destructors may still recycle storage");
constinit LargeBlocks large_blocks;

}  // namespace

Storage* allocate_large(std::size_t bytes) noexcept { return large_blocks.allocate(bytes); }

void recycle_large(Storage* storage) noexcept { large_blocks.recycle(storage); }

void trim_pool() noexcept { large_blocks.trim(); }

}  // namespace weft::runtime
