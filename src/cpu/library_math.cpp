#include "cpu/library_math.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "support/scalar_op.hpp"

namespace weft::cpu {
namespace {

using enum ScalarOp;

/// SLEEF's name for an error bound, in tenths of a ULP. Logarithms and roots get the tight versions, because people
/// expect log10(1000) and hypot(3, 4) to be whole numbers.
std::string_view accuracy_of(ScalarOp op) {
  switch (op) {
    case Sin:
    case Cos:
    case Tan:
    case Asin:
    case Acos:
    case Atan:
    case Atan2:
    case Tanh: return "u35";
    case Hypot: return "u05";
    case Erfc: return "u15";
    default: return "u10";
  }
}

std::string_view extension_of(Isa isa, int bits) {
  switch (isa) {
    case Isa::Sse2: return "sse2";
    case Isa::Sse4: return "sse4";
    case Isa::Neon: return "advsimd";
    default: return bits == 512 ? "avx512f" : bits == 256 ? "avx2" : "avx2128";
  }
}

/// The "finz" and "cinz" versions are those whose result in one lane does not depend on the others, or on the width.
Lanes call_sleef(Code& code, ScalarOp op, const Values& operands) {
  const Target& target = code.target();
  const Lanes x(code, operands[0]);
  const int bits = std::clamp(x.count() * x.width(), 128, target.register_bits);
  const int lanes = bits / x.width();
  const std::string symbol =
      fmt::format("Sleef_{}_{}{}{}_{}{}", target.has_fma ? "finz" : "cinz", name_of(op), x.width() == 32 ? 'f' : 'd',
                  lanes, accuracy_of(op), extension_of(target.isa, bits));
  return piece_by_piece(code, operands, lanes,
                        [&](const Values& piece) { return code.call_pure(symbol, Code::type_of(piece[0]), piece); });
}

/// The C library's function for the next wider type, which is good to the last digit of this one.
Value call_wider(Code& code, ScalarOp op, Values operands) {
  const Type type = Code::type_of(operands[0]);
  const bool single = Code::bits_of(type) == 32;
  // pow needs no more digits, and glibc's powl is wrong for an exponent of -2^63.
  if (op == Pow && !single) return code.call_pure("pow", type, operands);
  const Type long_double =
      code.target().is_x86() ? LLVMX86FP80TypeInContext(code.context()) : LLVMFP128TypeInContext(code.context());
  const Type wider = single ? code.type(ScalarType::F64) : long_double;
  for (Value& operand : operands) operand = code.convert(LLVMFPExt, operand, wider);
  std::string symbol = std::string(name_of(op)) + (single ? "" : "l");
  if (op == Lgamma) {
    symbol += "_r";
    operands.push_back(code.variable(code.int_type(32)));
  }
  return code.convert(LLVMFPTrunc, code.call_external(symbol, wider, operands), type);
}

/// The lanes for which SLEEF overflows too early or loses digits.
std::optional<Lanes> beyond_sleef(ScalarOp op, Lanes x, Lanes result) {
  const bool single = x.width() == 32;
  switch (op) {
    case Pow: return result.call("llvm.fabs").is(LLVMRealOEQ, std::numeric_limits<double>::infinity());
    case Sinh:
    case Cosh: return x.call("llvm.fabs").is(LLVMRealOGT, single ? 88.0 : 709.0);
    case Log1p: return x.is(LLVMRealOGT, single ? 1e37 : 1e306);
    case Lgamma: return x.is(LLVMRealOLT, 0.0) | x.is(LLVMRealOGT, single ? 1e36 : 1e305);
    default: return std::nullopt;
  }
}

}  // namespace

Lanes emit_library_math(Code& code, ScalarOp op, const Values& operands) {
  const Lanes usual = call_sleef(code, op, operands);
  const std::optional<Lanes> beyond = beyond_sleef(op, usual.with(operands[0]), usual);
  if (!beyond) return usual;
  return mend_lanes(usual, *beyond, [&] {
    return lane_by_lane(code, operands, [&](const Values& lane) { return call_wider(code, op, lane); });
  });
}

}  // namespace weft::cpu
