#pragma once

#include <cstdint>

namespace weft::runtime {

/// Bytes are capacities, which round requests up by at most a quarter. Borrowed storage is not counted.
struct PoolStatistics {
  std::int64_t allocations = 0;
  std::int64_t live_bytes = 0;  ///< Allocated less recycled.
  std::int64_t peak_bytes = 0;  ///< The most that live_bytes has been.
};

/// What tests may ask of the pool besides counting.
struct PoolTrial {
  enum class Guard : std::uint8_t { None, Start, End };

  /// Each costs several system calls, and later ones mostly repeat what the first did.
  static constexpr std::int64_t kMostGuarded = 1000;

  Guard guard = Guard::None;  ///< The side of each new array that lies against a page that cannot be touched.
  std::int64_t failing = -1;  ///< The number of the allocation that finds memory short.
};

/// Starts counting from zero, on all threads. Until the first call the pool counts nothing, which keeps it quick.
void reset_pool_statistics(PoolTrial trial = {});
PoolStatistics pool_statistics();

/// Gives the large blocks that are kept for reuse back to the system.
void trim_pool() noexcept;

}  // namespace weft::runtime
