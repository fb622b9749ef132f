#pragma once

#include "cpu/target.hpp"
#include "runtime/cpu_variant.hpp"

namespace weft::cpu {

/// Any processor of the kind, whatever this machine has.
Target target_for(runtime::CpuVariant variant);

}  // namespace weft::cpu
