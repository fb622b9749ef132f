#pragma once

#include <cstdint>

namespace weft::runtime {

/// While it lives, this thread keeps subnormals, rounds to nearest and traps on nothing. A host program may have chosen
/// otherwise, as linking with -ffast-math does; it gets its own settings back.
class IeeeFloats {
 public:
  IeeeFloats() : saved_(read()) {
    if (differs()) write(kIeee);
  }
  IeeeFloats(const IeeeFloats&) = delete;
  IeeeFloats& operator=(const IeeeFloats&) = delete;
  ~IeeeFloats() {
    if (differs()) write(saved_);
  }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kIeee = 0x1f80;
  static constexpr std::uint64_t kStatusFlags = 0x3f;
  static std::uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(std::uint64_t control) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(control)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kIeee = 0;
  static constexpr std::uint64_t kStatusFlags = 0;
  static std::uint64_t read() {
    std::uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control;
  }
  static void write(std::uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }
#else
#error "Weft runs on x86-64 and AArch64"
#endif

  bool differs() const { return (saved_ & ~kStatusFlags) != kIeee; }

  std::uint64_t saved_;
};

}  // namespace weft::runtime
