#pragma once

#include <chrono>
#include <thread>

namespace weft::runtime {

/// Waits a little longer each time: first spinning, then yielding, since the awaited thread may need this core, and at
/// last sleeping.
class Backoff {
 public:
  void wait() {
    if (rounds_ == kSpins + kYields) return std::this_thread::sleep_for(std::chrono::microseconds(50));
    if (++rounds_ > kSpins) return std::this_thread::yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
  }

 private:
  static constexpr int kSpins = 200;
  static constexpr int kYields = 2000;

  int rounds_ = 0;
};

}  // namespace weft::runtime
