#pragma once

#include <atomic>
#include <cstdint>

namespace weft::tests {

/// Picks one of a series of calls to fail.
class Countdown {
 public:
  void start(std::int64_t calls_before) { left_ = calls_before; }
  /// Returns whether the chosen call came.
  bool stop() { return left_.exchange(-1) < 0; }
  bool is_due() { return left_ >= 0 && left_-- == 0; }

 private:
  std::atomic<std::int64_t> left_{-1};
};

/// Of this program's `operator new`.
Countdown& heap_countdown();

}  // namespace weft::tests
