#pragma once

#include <cstdint>

namespace weft::runtime {

/// Bytes are capacities, which round requests up by at most a quarter. Borrowed storage is not counted.
struct PoolStatistics {
  std::int64_t allocations = 0;
  std::int64_t live_bytes = 0;  ///< Allocated less recycled.
  std::int64_t peak_bytes = 0;  ///< The most that live_bytes has been.
};

/// Starts counting from zero, on all threads. Until the first call the pool counts nothing, which keeps it quick.
void reset_pool_statistics();
PoolStatistics pool_statistics();

/// Gives the large blocks that are kept for reuse back to the system.
void trim_pool() noexcept;

}  // namespace weft::runtime
