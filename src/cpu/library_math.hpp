#pragma once

#include "cpu/lanes.hpp"

namespace weft::cpu {

/// A math function from SLEEF: Pow, or one from Cbrt on other than Exp and Log.
Lanes emit_library_math(Code& code, ScalarOp op, const Values& operands);

}  // namespace weft::cpu
