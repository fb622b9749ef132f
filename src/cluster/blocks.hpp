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
  bool holds(Rows other) const { return other.empty() || (begin <= other.begin && other.end <= end); }
  /// The same rows, counted from `origin`.
  Rows from(std::int64_t origin) const { return {begin - origin, end - origin}; }
  bool operator==(const Rows&) const = default;
};

/// The rows that a process holds of a split array. The first `rows % processes` processes have one more than the rest.
inline Rows block_of(std::int64_t rows, int rank, int processes) {
  const auto start = [&](std::int64_t of) { return of * (rows / processes) + std::min(of, rows % processes); };
  return {start(rank), start(rank + 1)};
}

/// The process whose block has this row.
inline int holder_of(std::int64_t row, std::int64_t rows, int processes) {
  const std::int64_t least = rows / processes;
  const std::int64_t longer = rows % processes;
  return static_cast<int>(row < longer * (least + 1) ? row / (least + 1) : (row - longer) / least);
}

/// An operation with this many elements, or this much work, is split.
constexpr std::int64_t kSplitFrom = 1 << 16;

}  // namespace weft::cluster
