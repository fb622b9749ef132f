#include "runtime/pool.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>

#include "runtime/guarded_blocks.hpp"
#include "runtime/large_blocks.hpp"
#include "runtime/storage.hpp"
#include "runtime/transfers.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t kThreadCacheBytes = std::size_t{8} << 20;

/// Classes go up by 64 bytes to 256, and then by four equal steps to each power of two.
constexpr int class_of(std::size_t bytes) {
  if (bytes <= 256) return bytes == 0 ? 0 : static_cast<int>((bytes - 1) / 64);
  const int step_bits = static_cast<int>(std::bit_width(bytes - 1)) - 3;
  return 4 * (step_bits - 6) + static_cast<int>((bytes - 1) >> step_bits);
}

constexpr std::size_t capacity_of(int size_class) {
  const auto step = static_cast<std::size_t>(size_class % 4);
  return size_class < 4 ? 64 * (step + 1) : (step + 5) << (size_class / 4 + 5);
}

static_assert(capacity_of(class_of(257)) == 320 && capacity_of(class_of(kLargestSmall)) == kLargestSmall);

/// Free small blocks, from whichever thread allocated them. Having no destructor, it can be used at any time.
struct ThreadCache {
  Storage* free[class_of(kLargestSmall) + 1] = {};
  std::size_t room = 0;  ///< Zero until the cache is opened, and again once the thread ends.
  bool opened = false;
};

constinit thread_local ThreadCache thread_cache;

struct CacheCloser {
  ~CacheCloser() {
    for (Storage*& list : thread_cache.free) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
    thread_cache.room = 0;
  }
};

[[gnu::noinline]] void* allocate_small_block(std::size_t capacity) {
  void* const block = std::aligned_alloc(kBlockHeader, kBlockHeader + capacity);
  if (block != nullptr) return block;
  trim_pool();
  return std::aligned_alloc(kBlockHeader, kBlockHeader + capacity);
}

[[gnu::noinline]] void open_cache() {
  static thread_local const CacheCloser closer;
  thread_cache.opened = true;
  thread_cache.room = kThreadCacheBytes;
}

inline Storage* allocate_small(int size_class) {
  const std::size_t capacity = capacity_of(size_class);
  ThreadCache& cache = thread_cache;
  void* block = cache.free[size_class];
  if (block != nullptr) {
    cache.free[size_class] = cache.free[size_class]->next;
    cache.room += kBlockHeader + capacity;
  } else {
    block = allocate_small_block(capacity);
    if (block == nullptr) return nullptr;
  }
  return new (block) Storage{.data = static_cast<std::byte*>(block) + kBlockHeader, .capacity = capacity};
}

inline void recycle_small(Storage* storage, std::size_t capacity) {
  ThreadCache& cache = thread_cache;
  if (!cache.opened) open_cache();
  if (cache.room < kBlockHeader + capacity) return std::free(storage);
  cache.room -= kBlockHeader + capacity;
  storage->next = std::exchange(cache.free[class_of(capacity)], storage);
}

struct Counters {
  std::atomic<bool> enabled{false};
  std::atomic<std::int64_t> allocations{0};
  std::atomic<std::int64_t> live_bytes{0};
  std::atomic<std::int64_t> peak_bytes{0};
  std::atomic<PoolTrial::Guard> guard{PoolTrial::Guard::None};
  std::atomic<std::int64_t> failing{-1};
};

constinit Counters counters;

inline Storage* allocate_block(std::size_t bytes) {
  return bytes <= kLargestSmall ? allocate_small(class_of(bytes)) : allocate_large(bytes);
}

[[gnu::noinline]] Storage* allocate_counted(std::size_t bytes) {
  const std::int64_t number = counters.allocations++;
  if (number == counters.failing) return nullptr;
  const PoolTrial::Guard guard = number < PoolTrial::kMostGuarded ? counters.guard.load() : PoolTrial::Guard::None;
  Storage* storage =
      guard == PoolTrial::Guard::None ? nullptr : allocate_guarded(bytes, guard == PoolTrial::Guard::End);
  if (storage == nullptr) storage = allocate_block(bytes);
  if (storage == nullptr) return nullptr;
  const std::int64_t live = counters.live_bytes += static_cast<std::int64_t>(storage->capacity);
  std::int64_t peak = counters.peak_bytes;
  while (peak < live && !counters.peak_bytes.compare_exchange_weak(peak, live)) {
  }
  return storage;
}

using Owner = std::shared_ptr<const void>;

/// Adopted storage has no other use for the bytes of its own block.
Owner* owner_of(Storage* storage) {
  return reinterpret_cast<Owner*>(reinterpret_cast<std::byte*>(storage) + kBlockHeader);
}

}  // namespace

StorageRef try_allocate(std::size_t bytes) noexcept {
  Storage* const storage =
      counters.enabled.load(std::memory_order_relaxed) ? allocate_counted(bytes) : allocate_block(bytes);
  if (storage == nullptr) return {};
  storage->size = bytes;

  return StorageRef(storage);
}

StorageRef borrow(const void* data, std::size_t bytes) {
  Storage* const storage = allocate_small(0);
  if (storage == nullptr) throw std::bad_alloc();
  // An empty vector has no address, but kernels may count on one.
  if (data != nullptr) storage->data = static_cast<std::byte*>(const_cast<void*>(data));
  storage->capacity = storage->size = bytes;
  storage->borrowed = true;
  return StorageRef(storage);
}

StorageRef adopt(Owner owner, const void* data, std::size_t bytes) {
  StorageRef storage = borrow(data, bytes);
  storage->borrowed = false;
  storage->adopted = true;
  std::construct_at(owner_of(&*storage), std::move(owner));
  return storage;
}

void shrink(const StorageRef& storage, std::size_t bytes) noexcept {
  if (storage->borrowed || storage->adopted) return;
  storage->size = std::min(storage->size, bytes);
  // The capacity is what tells a large block from a small one.
  bytes = std::max(bytes, kLargestSmall + 1);
  if (bytes >= storage->capacity || is_guarded(&*storage)) return;
  if (counters.enabled.load(std::memory_order_relaxed))
    counters.live_bytes -= static_cast<std::int64_t>(storage->capacity - bytes);
  shrink_large(storage.operator->(), bytes);
}

void recycle(Storage* storage) noexcept {
  if (is_tracked(*storage)) stop_tracking(*storage);
  if (storage->adopted) std::destroy_at(owner_of(storage));
  if (storage->borrowed || storage->adopted) return recycle_small(storage, capacity_of(0));
  if (counters.enabled.load(std::memory_order_relaxed)) {
    counters.live_bytes -= static_cast<std::int64_t>(storage->capacity);
    if (is_guarded(storage)) return recycle_guarded(storage);
  }
  if (storage->capacity > kLargestSmall) return recycle_large(storage);
  recycle_small(storage, storage->capacity);
}

void reset_pool_statistics(PoolTrial trial) {
  counters.guard = trial.guard;
  counters.failing = trial.failing;
  counters.allocations = 0;
  counters.live_bytes = 0;
  counters.peak_bytes = 0;
  counters.enabled = true;
}

PoolStatistics pool_statistics() { return {counters.allocations, counters.live_bytes, counters.peak_bytes}; }

}  // namespace weft::runtime
