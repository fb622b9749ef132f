#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "runtime/storage.hpp"
#include "runtime/threads.hpp"

namespace weft::runtime {

/// An unsigned key, and where it came from.
template <class Word>
struct Placed {
  Word key;
  Word position;
};

/// [0, count) cut into a part for each thread, or fewer where they would be too short to repay it.
class Parts {
 public:
  Parts(std::int64_t count, const Threads& threads)
      : threads_(threads),
        count_(count),
        parts_(static_cast<int>(std::clamp<std::int64_t>(count / kShortest, 1, threads.count()))) {}

  int size() const { return parts_; }

  /// Calls visit(part, begin, end) for all of them in parallel.
  template <class Visit>
  void for_each(const Visit& visit) const {
    if (parts_ == 1) return visit(0, std::int64_t{0}, count_);
    threads_.run_workers(parts_, [&](int part) { visit(part, border(part), border(part + 1)); });
  }

 private:
  static constexpr std::int64_t kShortest = 1 << 14;

  std::int64_t border(int part) const { return part == parts_ ? count_ : count_ / parts_ * part; }

  Threads threads_;
  std::int64_t count_;
  int parts_;
};

/// Uninitialised elements from the pool. False if memory is short.
template <class Element>
class Scratch {
 public:
  explicit Scratch(std::int64_t count) : storage_(try_allocate(static_cast<std::size_t>(count) * sizeof(Element))) {}

  explicit operator bool() const { return static_cast<bool>(storage_); }
  Element* data() const { return reinterpret_cast<Element*>(storage_->data); }

 private:
  StorageRef storage_;
};

/// Receives the items that sort to [place, place + count), while they are in the cache. Calls come from several
/// threads. From then on the sort leaves that stretch of its input alone, and `sorted` may be that very stretch.
template <class Item>
using SortedRun = std::function<void(const Item* sorted, std::int64_t place, std::int64_t count)>;

/// Stably sorts items that are unsigned keys of 32 or 64 bits, or Placed ones, and spoils `items` on the way.
/// False if there is no memory for its scratch space.
template <class Item>
[[nodiscard]] bool radix_sort(Item* items, std::int64_t count, const Threads& threads, const SortedRun<Item>& deliver);

}  // namespace weft::runtime
