#pragma once

#include "cpu/code.hpp"
#include "nest/nest.hpp"

namespace weft::cpu {

/// Emits a scheduled kernel, with the functions that it calls, and returns its runtime::KernelCode.
Value emit_kernel(Code& code, const nest::Program& program, const nest::Kernel& kernel, Math math);

}  // namespace weft::cpu
