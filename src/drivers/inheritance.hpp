#pragma once

#include "drivers/driver.hpp"

namespace weft::drivers {

/// Throws DeviceError if the device's library was started by a process that this one was forked from. Its threads are
/// not here, so waiting for a command might never end.
void require_not_inherited(const Properties& device);

}  // namespace weft::drivers
