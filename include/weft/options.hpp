#pragma once

#include <cstdint>
#include <string>
#include <weft/scalar.hpp>

namespace weft {

struct Options {
  std::string device{};  ///< "auto", "cpu" or "interp". Empty: WEFT_DEVICE, or else "auto".
  int threads = 0;       ///< 0: WEFT_THREADS, or else every core.
  Math math = Math::Default;
};

/// What a jit function has done so far, over all its signatures.
struct Statistics {
  int traces = 0;
  int kernels_compiled = 0;
  std::int64_t launches = 0;
  double compile_seconds = 0;  ///< Passes, planning and machine code; not tracing.
};

/// The stages at which a program can be printed.
enum class Listing : std::uint8_t { Ir, Plan, Loops, Llvm, Asm };

}  // namespace weft
