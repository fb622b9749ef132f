#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include <weft/error.hpp>
#include <weft/scalar.hpp>

namespace weft {

struct Options {
  /// "auto", "cpu", "interp", "cuda[:N]" or "opencl[:N]". Empty: WEFT_DEVICE, or else "auto".
  std::string device{};
  int threads = 0;  ///< 0: WEFT_THREADS, or else every core.
  Math math = Math::Default;
};

struct DeviceInfo {
  std::string name;  ///< For Options::device.
  std::string description;
};

/// The devices that are present. It loads the CUDA and OpenCL drivers, if there are any.
WEFT_API std::vector<DeviceInfo> devices();

/// What a jit function has done so far, over all its signatures.
struct Statistics {
  int traces = 0;
  int kernels_compiled = 0;  ///< Without those that it loaded.
  std::int64_t launches = 0;
  double compile_seconds = 0;  ///< Passes, planning and machine code; not tracing.
  /// Copies to and from devices: those of its calls, and the downloads of its results when the host read them.
  std::int64_t uploads = 0;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloads = 0;
  std::int64_t downloaded_bytes = 0;
  int kernels_loaded = 0;  ///< From the kernel cache, or from another function of this process that has the same.
};

/// The stages at which a program can be printed.
enum class Listing : std::uint8_t { Ir, Plan, Loops, Llvm, Asm, Cuda, OpenCl };

}  // namespace weft
