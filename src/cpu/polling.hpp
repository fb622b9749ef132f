#pragma once

#include "nest/nest.hpp"

namespace weft::cpu {

/// Whether each trip of a For must look for an Interruption, because the loop may run for long. The hot ones need not:
/// a light pass over memory ends with its arrays, and the loop around it looks.
bool must_poll(const nest::Program& program, const nest::Statement& loop);

}  // namespace weft::cpu
