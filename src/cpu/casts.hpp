#pragma once

#include "cpu/lanes.hpp"

namespace weft::cpu {

/// ScalarOp::Cast.
Lanes emit_cast(Lanes x, ScalarType from, ScalarType to);

/// Quick conversions between integers and floats of one width, for whole numbers from 0 to below 2^23 or 2^52.
Lanes small_integer_to_float(Lanes x);
Lanes small_float_to_integer(Lanes x);

}  // namespace weft::cpu
