// In a build with AddressSanitizer, the linker puts this before every throw.

#include "support/stack_switch.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __real___asan_handle_no_return();
void __asan_unpoison_memory_region(const volatile void* start, std::size_t bytes);

/// The sanitizer must forget the frames that an exception skips. By itself it gives up past 64 MB of them.
void __wrap___asan_handle_no_return() {
  const std::byte* const top = weft::StackSwitch::visited_top();
  if (top == nullptr) return __real___asan_handle_no_return();
  const auto* here = static_cast<const std::byte*>(__builtin_frame_address(0));
  __asan_unpoison_memory_region(here, top - here);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
