#pragma once

#include <vector>

#include "drivers/driver.hpp"
#include "drivers/opencl_api.hpp"

namespace weft::drivers::opencl {

struct Device {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  Properties properties;
  std::string toolchain;         ///< As Binaries::toolchain.
  bool rounds_division = false;  ///< It can round f32 quotients and square roots correctly.
  bool shares_host_memory = false;
};

/// The usable devices of all platforms, GPUs first. If there are none, throws an Error that says why.
std::vector<Device> find_devices();

std::unique_ptr<Driver> make_driver(Device device);

}  // namespace weft::drivers::opencl
