#pragma once

#include <cstddef>

// They exist only in a program with AddressSanitizer, which may be a user's while Weft is built without it.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom, std::size_t* old_bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace weft {

/// Tells AddressSanitizer of a visit to another stack. Otherwise an exception there leads to false reports.
class StackSwitch {
 public:
  void leave_for(const std::byte* bottom, std::size_t bytes) {
    if (!is_watched()) return;
    visited_top_ = bottom + bytes;
    __sanitizer_start_switch_fiber(&saved_, bottom, bytes);
  }
  void arrive() {
    if (is_watched()) __sanitizer_finish_switch_fiber(nullptr, &home_bottom_, &home_bytes_);
  }
  void leave_for_good() {
    if (is_watched()) __sanitizer_start_switch_fiber(nullptr, home_bottom_, home_bytes_);
  }
  void arrive_back() {
    if (!is_watched()) return;
    __sanitizer_finish_switch_fiber(saved_, nullptr, nullptr);
    visited_top_ = nullptr;
  }

  /// Of the other stack while this thread is on it, and is watched. Otherwise null.
  static const std::byte* visited_top() { return visited_top_; }

 private:
  static bool is_watched() { return __sanitizer_start_switch_fiber != nullptr; }

  static inline constinit thread_local const std::byte* visited_top_ = nullptr;
  void* saved_ = nullptr;
  const void* home_bottom_ = nullptr;
  std::size_t home_bytes_ = 0;
};

}  // namespace weft
