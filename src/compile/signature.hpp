#pragma once

#include "nest/nest.hpp"
#include "runtime/plan.hpp"

namespace weft::compile {

/// What the runtime must know of a kernel, found from its statements.
runtime::KernelSignature signature_of(const nest::Program& program, const nest::Kernel& kernel);

/// As runtime::Requirements::is_tangled.
bool is_tangled(const nest::Kernel& kernel);

}  // namespace weft::compile
