#pragma once

#include <cstdint>
#include <weft/scalar.hpp>

#include "runtime/threads.hpp"

namespace weft::runtime {

// Both sorts are stable and ascending. NaNs come last, in their first order and with their bits kept, and -0 equals 0.
// `in` and `out` must not overlap. They return false if there is no memory for their scratch space.

[[nodiscard]] bool sort_values(ScalarType type, const void* in, void* out, std::int64_t count, const Threads& threads);

/// out[k] is the position in `in` of the element that sorts to place k.
[[nodiscard]] bool sort_order(ScalarType type, const void* in, std::int64_t* out, std::int64_t count,
                              const Threads& threads);

}  // namespace weft::runtime
