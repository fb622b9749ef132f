#include <atomic>
#include <exception>

#include "drivers/cuda_devices.hpp"
#include "drivers/driver.hpp"
#include "drivers/inheritance.hpp"
#include "drivers/opencl_devices.hpp"
#include "support/fork.hpp"

namespace weft::drivers {
namespace {

constexpr const char* kInherited =
    "its driver was started before this process was forked, so cannot be used here (spawn the process instead)";

/// For each Dialect, forks_since_loading() when it was first looked for, or -1 if it has not been or has no devices.
constinit std::atomic<int> started_at[] = {-1, -1};

bool is_inherited(Dialect dialect) {
  const int forks = started_at[static_cast<int>(dialect)];
  return forks >= 0 && forks != forks_since_loading();
}

/// The result is never destroyed, since static objects of the host program may hold device memory.
template <class Device>
const Discovery& look(Dialect dialect, std::vector<Device> (*find_devices)()) {
  started_at[static_cast<int>(dialect)] = forks_since_loading();
  auto& found = *new Discovery;
  try {
    for (Device& device : find_devices()) found.drivers.push_back(make_driver(std::move(device)).release());
  } catch (const std::exception& error) {
    found.absence = error.what();
  }
  if (found.drivers.empty()) started_at[static_cast<int>(dialect)] = -1;
  return found;
}

}  // namespace

void require_not_inherited(const Properties& device) {
  if (is_inherited(device.dialect)) throw DeviceError(device.name, device.name + ": " + kInherited);
}

const Discovery& discover(Dialect dialect) {
  if (is_inherited(dialect)) {
    static const Discovery& none = *new Discovery{{}, kInherited};
    return none;
  }
  if (dialect == Dialect::Cuda) {
    static const Discovery& found = look(dialect, cuda::find_devices);
    return found;
  }
  static const Discovery& found = look(dialect, opencl::find_devices);
  return found;
}

}  // namespace weft::drivers
