#pragma once

// Math on placeholders. Everything here lifts over arrays, tuples and records.

#include <limits>
#include <weft/value.hpp>

namespace weft {

template <class T = double>
inline constexpr T pi = static_cast<T>(3.14159265358979323846L);
template <class T = double>
inline constexpr T inf = std::numeric_limits<T>::infinity();
template <class T = double>
inline constexpr T nan = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = std::numeric_limits<T>::max();

/// Converts every scalar to `To`, and a record then becomes a tuple. If `To` is a tuple or record, converts part by
/// part.
template <class To, detail::Operand A>
auto cast(const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  if constexpr (detail::Scalar<To>) {
    return detail::cast_scalars<To>(here, a);
  } else {
    return detail::emit<detail::WithRank<To, detail::kRankOf<A>>>({detail::Operation::Convert, here}, a);
  }
}

#define WEFT_DETAIL_CAST(name, To)                                  \
  template <detail::Operand A>                                      \
  auto name(const A& a, detail::Position here = WEFT_DETAIL_HERE) { \
    return detail::cast_scalars<To>(here, a);                       \
  }

WEFT_DETAIL_CAST(i8, std::int8_t)
WEFT_DETAIL_CAST(i16, std::int16_t)
WEFT_DETAIL_CAST(i32, std::int32_t)
WEFT_DETAIL_CAST(i64, std::int64_t)
WEFT_DETAIL_CAST(u8, std::uint8_t)
WEFT_DETAIL_CAST(u16, std::uint16_t)
WEFT_DETAIL_CAST(u32, std::uint32_t)
WEFT_DETAIL_CAST(u64, std::uint64_t)
WEFT_DETAIL_CAST(f32, float)
WEFT_DETAIL_CAST(f64, double)

#define WEFT_DETAIL_UNARY(name, op)                                 \
  template <detail::Traced A>                                       \
  auto name(const A& a, detail::Position here = WEFT_DETAIL_HERE) { \
    return detail::unary<ScalarOp::op>(here, a);                    \
  }

WEFT_DETAIL_UNARY(abs, Abs)
WEFT_DETAIL_UNARY(sign, Sign)
WEFT_DETAIL_UNARY(sqrt, Sqrt)
WEFT_DETAIL_UNARY(cbrt, Cbrt)
WEFT_DETAIL_UNARY(exp, Exp)
WEFT_DETAIL_UNARY(expm1, Expm1)
WEFT_DETAIL_UNARY(log, Log)
WEFT_DETAIL_UNARY(log1p, Log1p)
WEFT_DETAIL_UNARY(log2, Log2)
WEFT_DETAIL_UNARY(log10, Log10)
WEFT_DETAIL_UNARY(sin, Sin)
WEFT_DETAIL_UNARY(cos, Cos)
WEFT_DETAIL_UNARY(tan, Tan)
WEFT_DETAIL_UNARY(asin, Asin)
WEFT_DETAIL_UNARY(acos, Acos)
WEFT_DETAIL_UNARY(atan, Atan)
WEFT_DETAIL_UNARY(sinh, Sinh)
WEFT_DETAIL_UNARY(cosh, Cosh)
WEFT_DETAIL_UNARY(tanh, Tanh)
WEFT_DETAIL_UNARY(erf, Erf)
WEFT_DETAIL_UNARY(erfc, Erfc)
WEFT_DETAIL_UNARY(lgamma, Lgamma)
WEFT_DETAIL_UNARY(floor, Floor)
WEFT_DETAIL_UNARY(ceil, Ceil)
WEFT_DETAIL_UNARY(round, Round)
WEFT_DETAIL_UNARY(isnan, IsNan)
WEFT_DETAIL_UNARY(isinf, IsInf)
WEFT_DETAIL_UNARY(popcount, Popcount)
WEFT_DETAIL_UNARY(clz, Clz)

#define WEFT_DETAIL_BINARY(name, op)                                            \
  template <class A, class B>                                                   \
  requires detail::Traced<A, B>                                                 \
  auto name(const A& a, const B& b, detail::Position here = WEFT_DETAIL_HERE) { \
    return detail::binary<ScalarOp::op>(here, a, b);                            \
  }

WEFT_DETAIL_BINARY(min, Min)
WEFT_DETAIL_BINARY(max, Max)
WEFT_DETAIL_BINARY(pow, Pow)
WEFT_DETAIL_BINARY(hypot, Hypot)
WEFT_DETAIL_BINARY(atan2, Atan2)
WEFT_DETAIL_BINARY(rem, Rem)

#undef WEFT_DETAIL_CAST
#undef WEFT_DETAIL_UNARY
#undef WEFT_DETAIL_BINARY

/// Integer division that truncates, as `/` does.
template <class A, class B>
requires detail::Traced<A, B>
auto quot(const A& a, const B& b, detail::Position here = WEFT_DETAIL_HERE) {
  static_assert(!std::is_floating_point_v<detail::ElementOf<detail::Common<A, B>>>, "weft::quot takes integers.");
  return detail::binary<ScalarOp::Div>(here, a, b);
}

template <class A, class B, class C>
requires detail::Traced<A, B, C>
auto fma(const A& a, const B& b, const C& c, detail::Position here = WEFT_DETAIL_HERE) {
  using Result = detail::Lifted<detail::OpRule<ScalarOp::Fma>, detail::Common<A, B>, C>;
  return detail::emit<Result>({.operation = detail::Operation::Apply, .position = here, .option = int(ScalarOp::Fma)},
                              a, b, c);
}

/// `then` where `condition` holds, and `otherwise` elsewhere. Both are evaluated; see also weft::if_else.
template <detail::Operand Condition, detail::Operand A, detail::Operand B>
auto where(const Condition& condition, const A& then, const B& otherwise, detail::Position here = WEFT_DETAIL_HERE) {
  const auto flags = detail::cast_scalars<bool>(here, condition);
  using Result = detail::Lifted<detail::AssignRule, detail::Common<A, B>, decltype(flags)>;
  return detail::emit<Result>(
      {.operation = detail::Operation::Apply, .position = here, .option = int(ScalarOp::Select)}, flags, then,
      otherwise);
}

/// Another name for weft::where.
template <detail::Operand Condition, detail::Operand A, detail::Operand B>
auto select(const Condition& condition, const A& then, const B& otherwise, detail::Position here = WEFT_DETAIL_HERE) {
  return weft::where(condition, then, otherwise, here);
}

/// weft::min and weft::max as function objects, for reduce and its like: `reduce(weft::maximum{}, 0, a)`.
struct minimum {
  auto operator()(const auto& a, const auto& b) const { return weft::min(a, b, detail::Position{}); }
};
struct maximum {
  auto operator()(const auto& a, const auto& b) const { return weft::max(a, b, detail::Position{}); }
};

/// The counter-based draw number `counter` from [0, 1), as a double.
template <detail::Operand Seed, detail::Operand Counter>
auto uniform(const Seed& seed, const Counter& counter, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<detail::Lifted<detail::CastRule<double>, Seed, Counter>>({detail::Operation::Uniform, here}, seed,
                                                                               counter);
}

/// The counter-based draw number `counter` from the standard normal distribution, as a double.
template <detail::Operand Seed, detail::Operand Counter>
auto normal(const Seed& seed, const Counter& counter, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<detail::Lifted<detail::CastRule<double>, Seed, Counter>>({detail::Operation::Normal, here}, seed,
                                                                               counter);
}

}  // namespace weft
