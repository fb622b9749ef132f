#pragma once

#include <span>

#include "cpu/code.hpp"

namespace weft::cpu {

/// Emits `op` on every lane, with the meaning that evaluate() gives it. No input traps or gives poison, and a lane's
/// bits depend neither on the other lanes nor on their number.
///
/// `type` is that of the operands; for Select, of the two choices. `lanes` is a power of two, and all operands have
/// that many, except that Select's condition may have one. Constant operands get cheaper code, so pass them as
/// constants. Some operations branch around a rare slow path, so the current block may change.
Value emit_scalar_op(Code& code, ScalarOp op, ScalarType type, ScalarType result, int lanes,
                     std::span<const Value> operands, Math math);

}  // namespace weft::cpu
