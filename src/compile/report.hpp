#pragma once

#include "compile/program.hpp"
#include "nest/nest.hpp"

namespace weft::compile {

/// Describes every kernel of a scheduled program, but for its launches and its time.
std::vector<KernelReport> report_kernels(const nest::Program& program);

}  // namespace weft::compile
