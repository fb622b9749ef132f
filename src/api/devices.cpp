#include <weft/options.hpp>

#include "compile/program.hpp"
#include "support/lists.hpp"

std::vector<weft::DeviceInfo> weft::devices() {
  return mapped(compile::list_devices(), [](const compile::DeviceInfo& device) {
    return DeviceInfo{device.name, device.description};
  });
}
