#pragma once

#include "ir/module.hpp"

namespace weft::ir {

/// Removes the nodes that nothing uses or retains, and the outputs, accumulators and loop state that nothing needs.
/// Functions keep their signatures.
void remove_dead_code(Module& module);

}  // namespace weft::ir
