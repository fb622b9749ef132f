#pragma once

#include "cpu/target.hpp"
#include "nest/nest.hpp"

namespace weft::cpu {

/// Decides how a function's loops run on the CPU, and rewrites them to match: which axis gets the lanes, which is
/// jammed, what is blocked and packed, and where edges are split off.
void schedule(nest::Program& program, nest::Function& function, const Target& target, Math math);

/// The pieces in which a scheduled kernel runs best.
nest::Granularity granularity_of(const nest::Kernel& kernel);

}  // namespace weft::cpu
