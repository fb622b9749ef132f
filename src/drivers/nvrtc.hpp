#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drivers/cuda_declarations.hpp"

namespace weft::drivers::cuda {

/// A release of CUDA.
struct Version {
  int major = 0;
  int minor = 0;

  auto operator<=>(const Version&) const = default;
  std::string text() const { return std::to_string(major) + "." + std::to_string(minor); }
};

/// The first whose NVRTC can list its architectures.
constexpr Version kOldestCuda = {11, 2};

/// NVIDIA's compiler as a library. It needs no device, and any thread may call it.
class Nvrtc {
 public:
  struct Output {
    std::string image;  ///< A CUBIN, or PTX.
    std::string log;
    std::vector<std::string> symbols;
  };

  /// Loads the newest that is no newer than this major version, or else any. Throws Error if there is none.
  explicit Nvrtc(int major = 13);

  Version version() const { return version_; }
  /// Tells apart even the patch releases of one version.
  std::string identity() const;

  /// For a compute capability such as 86: "sm_86" if NVRTC knows it, or else the nearest older "compute_80", whose PTX
  /// the driver finishes. Nothing if the device is too old.
  std::optional<std::string> architecture_for(int capability) const;

  /// The oldest that NVRTC knows, of those from `least` on.
  int oldest_capability_from(int least) const;

  /// With IEEE arithmetic and no contraction. `name` is for the log, which the Error for bad text carries.
  Output compile(const std::string& source, const std::string& name, const std::string& architecture,
                 std::vector<const char*> options = {}) const;
  /// With no options but these. Gives the symbol of each of `kernels`, which are C++ expressions.
  Output compile_as_given(const std::string& source, const std::string& name, const std::string& architecture,
                          std::vector<const char*> options, const std::vector<std::string>& kernels) const;

 private:
  struct Api {
    WEFT_NVRTC_FUNCTIONS(WEFT_CUDA_MEMBER)
  };

  template <class Type, class... Arguments>
  void call(const Function<Type>& function, Arguments... arguments) const;

  Api api_{};
  Version version_;
  std::vector<int> capabilities_;  ///< In ascending order.
};

}  // namespace weft::drivers::cuda
