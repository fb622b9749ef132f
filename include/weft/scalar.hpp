#pragma once

#include <cstdint>

namespace weft {

/// In memory a Bool is one byte, 0 or 1.
enum class ScalarType : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 };

/// How freely floating-point arithmetic may be rewritten.
enum class Math : std::uint8_t {
  Strict,   ///< Every operation rounds as written.
  Default,  ///< A multiply may fuse with an add.
  Fast,     ///< Also reassociation, refined reciprocals, no signed zeros, and 0 * x is 0.
};

/// The operations on scalars. None can fail: errors such as division by zero are separate checks.
/// Operands share one type, which is also the result's, unless a comment says otherwise.
enum class ScalarOp : std::uint8_t {
  Add,
  Sub,
  Mul,
  Div,       ///< Integers truncate; x / 0 is 0.
  Rem,       ///< Has the dividend's sign; an integer x % 0 is 0.
  FloorDiv,  ///< Integers only; x / 0 is 0.
  FloorMod,  ///< Has the divisor's sign; an integer x % 0 is 0.
  Pow,       ///< A negative integer exponent gives 0.
  Neg,
  Abs,
  Sign,  ///< -1 or 1; a zero or a NaN is returned as it is.
  Min,   ///< NaN if either side is. Of two zeros, either.
  Max,
  And,  ///< Integers and Bool, like Or, Xor and Not.
  Or,
  Xor,
  Not,
  Shl,
  Shr,
  Popcount,
  Clz,
  Eq,  ///< Gives Bool, like Ne, Lt, Le, InBounds, IsNan and IsInf.
  Ne,
  Lt,
  Le,
  InBounds,  ///< (index, size) of type I64, where size >= 0: whether 0 <= index < size.
  IsNan,
  IsInf,
  Select,   ///< (Bool, x, y)
  Cast,     ///< To any type. To Bool it is x != 0.
  Bitcast,  ///< To a type of the same width.
  Fma,      ///< This and all that follow take floats only.
  Floor,
  Ceil,
  Round,
  Sqrt,
  Cbrt,
  Hypot,
  Exp,
  Expm1,
  Log,
  Log1p,
  Log2,
  Log10,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Atan2,
  Sinh,
  Cosh,
  Tanh,
  Erf,
  Erfc,
  Lgamma,
};

}  // namespace weft
