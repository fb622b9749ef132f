#pragma once

#include "drivers/driver.hpp"

namespace weft::drivers {

/// What a Driver also is if another process can use its kernels without compiling them.
class Binaries {
 public:
  /// All that a binary depends on besides its text: the device, the driver and the compiler.
  virtual std::string toolchain() const = 0;
  /// For a kernel from Driver::build. Empty if the driver gives none.
  virtual std::string binary_of(const Kernel& kernel) = 0;
  /// Throws Error if the driver refuses it.
  virtual std::unique_ptr<Kernel> load(const std::string& binary, const std::string& entry) = 0;

 protected:
  ~Binaries() = default;
};

}  // namespace weft::drivers
