#pragma once

#include <functional>

#include "drivers/nvrtc.hpp"

namespace weft::drivers::cuda {

/// What another machine's NVRTC made of kernels. It serves devices for which this machine has no NVRTC.
struct ReadyPtx {
  Version version;
  int capability = 0;  ///< The oldest that it runs on.
  std::function<std::optional<std::string>(const std::string& source)> find;
};

/// An exported library sets it, before it looks for devices.
inline std::optional<ReadyPtx>& ready_ptx() {
  static auto* const ptx = new std::optional<ReadyPtx>;
  return *ptx;
}

}  // namespace weft::drivers::cuda
