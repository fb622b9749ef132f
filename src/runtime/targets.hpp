#pragma once

#include "runtime/placement.hpp"
#include "runtime/resources.hpp"

namespace weft::runtime {

/// Whether `on` with this name needs a device other than the host.
bool names_device(std::string_view name);

/// The devices of the resources, of the plan's held calls, and the `candidates` that Weft may choose.
Targets targets_of(const Plan& plan, const Resources& resources, std::vector<Device*> candidates);

}  // namespace weft::runtime
