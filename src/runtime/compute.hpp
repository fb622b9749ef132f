#pragma once

#include "runtime/frame.hpp"
#include "support/scalar_op.hpp"

namespace weft::runtime {

/// The value of an Opcode::Compute.
inline std::uint64_t compute(const Instruction& step, Frame& frame) {
  if (step.type == ScalarType::I64 && step.operands.size() == 2) {
    const std::uint64_t x = frame[step.operands[0]].bits;
    const std::uint64_t y = frame[step.operands[1]].bits;
    const auto left = static_cast<std::int64_t>(x);
    const auto right = static_cast<std::int64_t>(y);
    // What the sizes of every launch are made of.
    switch (step.op) {
      case ScalarOp::Add: return x + y;
      case ScalarOp::Sub: return x - y;
      case ScalarOp::Mul: return x * y;
      case ScalarOp::Max: return left < right ? y : x;
      case ScalarOp::Eq: return x == y ? 1 : 0;
      case ScalarOp::Lt: return left < right ? 1 : 0;
      case ScalarOp::Div:
        if (right > 0) return left / right;
        break;
      default: break;
    }
  }
  std::array<Scalar, 3> operands;
  for (std::size_t k = 0; k < step.operands.size(); ++k) operands[k] = {step.type, frame[step.operands[k]].bits};
  return evaluate(step.op, step.result_type, {operands.data(), step.operands.size()}).bits;
}

}  // namespace weft::runtime
