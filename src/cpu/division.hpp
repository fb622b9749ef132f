#pragma once

#include "cpu/lanes.hpp"

namespace weft::cpu {

/// Div, Rem, FloorDiv or FloorMod, on integers or floats.
Lanes emit_division(ScalarOp op, ScalarType type, Lanes a, Lanes b, Math math);

}  // namespace weft::cpu
