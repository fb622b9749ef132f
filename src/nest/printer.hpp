#pragma once

#include <string>

#include "nest/nest.hpp"

namespace weft::nest {

/// The functions of the plan.
std::string host_listing(const Program& program);
/// The kernels, and the functions that they call.
std::string kernel_listing(const Program& program);

}  // namespace weft::nest
