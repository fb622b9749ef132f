#pragma once

#include "ir/module.hpp"

namespace weft::ir {

/// Throws InternalError unless every value is defined before its uses and every node is well typed.
void verify(const Module& module);

}  // namespace weft::ir
