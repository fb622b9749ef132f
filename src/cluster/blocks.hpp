#pragma once

#include <algorithm>
#include <cstdint>

namespace weft::cluster {

/// A run of rows along an array's outer axis.
struct Rows {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t count() const { return std::max<std::int64_t>(end - begin, 0); }
  bool empty() const { return end <= begin; }
  Rows within(Rows other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool operator==(const Rows&) const = default;
};

/// The rows that a process holds of a split array. The first `rows % processes` processes have one more than the rest.
inline Rows block_of(std::int64_t rows, int rank, int processes) {
  const auto start = [&](std::int64_t of) { return of * (rows / processes) + std::min(of, rows % processes); };
  return {start(rank), start(rank + 1)};
}

/// An operation with this many elements, or this much work, is split.
constexpr std::int64_t kSplitFrom = 1 << 16;

}  // namespace weft::cluster
