#pragma once

#include <vector>

#include "drivers/driver.hpp"
#include "drivers/nvrtc.hpp"

namespace weft::drivers::cuda {

struct Device {
  int handle = 0;
  Properties properties;
  std::shared_ptr<const Nvrtc> nvrtc;  ///< Null if the device runs ready_ptx instead.
  std::string architecture;            ///< As NVRTC names it.
  int default_shared_bytes = 0;        ///< A kernel has more only if it asks.
};

/// The usable devices, with the numbers that CUDA gives them. If there are none, throws an Error that says why.
std::vector<Device> find_devices();

std::unique_ptr<Driver> make_driver(Device device);

}  // namespace weft::drivers::cuda
