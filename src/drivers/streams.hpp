#pragma once

#include <cstdint>

namespace weft::drivers {

/// How a CUDA driver takes turns with other libraries in the process. A stream is a CUstream, so 1 is the legacy
/// default stream and 2 the calling thread's.
class Streams {
 public:
  virtual ~Streams() = default;

  /// That of the Compute queue.
  virtual std::uintptr_t own_stream() = 0;
  /// Makes the later commands of another stream wait for those that are in the Compute queue now.
  virtual void make_wait(std::uintptr_t stream) = 0;
  /// Blocks until every stream on the device is idle, whoever owns it.
  virtual void await_all_streams() = 0;
};

}  // namespace weft::drivers
