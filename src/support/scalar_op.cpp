#include "support/scalar_op.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/site.hpp"

namespace weft {

using enum ScalarOp;

namespace {

enum class Domain : std::uint8_t { Any, Numbers, Floats, Integers, Bits, Indices };

struct Traits {
  std::string_view name;
  int arity;
  Domain domain;
  int cost;
};

const Traits& traits(ScalarOp op) {
  using enum Domain;
  static constexpr Traits kTraits[] = {
      {"add", 2, Numbers, 1},
      {"sub", 2, Numbers, 1},
      {"mul", 2, Numbers, 1},
      {"div", 2, Numbers, 8},
      {"rem", 2, Numbers, 10},
      {"floordiv", 2, Integers, 10},
      {"floormod", 2, Numbers, 10},
      {"pow", 2, Numbers, 60},
      {"neg", 1, Numbers, 1},
      {"abs", 1, Numbers, 1},
      {"sign", 1, Numbers, 3},
      {"min", 2, Any, 1},
      {"max", 2, Any, 1},
      {"and", 2, Bits, 1},
      {"or", 2, Bits, 1},
      {"xor", 2, Bits, 1},
      {"not", 1, Bits, 1},
      {"shl", 2, Integers, 1},
      {"shr", 2, Integers, 1},
      {"popcount", 1, Integers, 4},
      {"clz", 1, Integers, 4},
      {"eq", 2, Any, 1},
      {"ne", 2, Any, 1},
      {"lt", 2, Any, 1},
      {"le", 2, Any, 1},
      {"inbounds", 2, Indices, 1},
      {"isnan", 1, Floats, 1},
      {"isinf", 1, Floats, 2},
      {"select", 3, Any, 1},
      {"cast", 1, Any, 1},
      {"bitcast", 1, Numbers, 1},
      {"fma", 3, Floats, 1},
      {"floor", 1, Floats, 1},
      {"ceil", 1, Floats, 1},
      {"round", 1, Floats, 1},
      {"sqrt", 1, Floats, 10},
      {"cbrt", 1, Floats, 50},
      {"hypot", 2, Floats, 30},
      {"exp", 1, Floats, 16},
      {"expm1", 1, Floats, 50},
      {"log", 1, Floats, 20},
      {"log1p", 1, Floats, 50},
      {"log2", 1, Floats, 40},
      {"log10", 1, Floats, 40},
      {"sin", 1, Floats, 40},
      {"cos", 1, Floats, 40},
      {"tan", 1, Floats, 50},
      {"asin", 1, Floats, 40},
      {"acos", 1, Floats, 40},
      {"atan", 1, Floats, 40},
      {"atan2", 2, Floats, 50},
      {"sinh", 1, Floats, 60},
      {"cosh", 1, Floats, 60},
      {"tanh", 1, Floats, 60},
      {"erf", 1, Floats, 80},
      {"erfc", 1, Floats, 100},
      {"lgamma", 1, Floats, 200},
  };
  static_assert(std::size(kTraits) == static_cast<std::size_t>(Lgamma) + 1);
  return kTraits[static_cast<int>(op)];
}

Scalar convert(Scalar value, ScalarType to) {
  if (is_float(value.type)) return Scalar::of_float(to, value.as_float());
  if (value.type != ScalarType::U64 || !is_float(to)) return Scalar::of_int(to, value.as_int());
  return Scalar::of_float(to, to == ScalarType::F32 ? static_cast<float>(value.bits) : value.as_float());
}

std::uint64_t power(std::uint64_t base, std::uint64_t exponent) {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) result *= (exponent & 1) != 0 ? base : 1;
  return result;
}

/// `Int` is the 64-bit type of the same signedness as `type`. The caller wraps the result.
template <class Int>
std::uint64_t on_integers(ScalarOp op, ScalarType type, std::uint64_t x, std::uint64_t y) {
  constexpr bool kSigned = std::is_signed_v<Int>;
  const Int a = static_cast<Int>(x);
  const Int b = static_cast<Int>(y);
  const bool a_negative = kSigned && x >> 63 != 0;
  const bool b_negative = kSigned && y >> 63 != 0;
  const std::uint64_t width = 8 * static_cast<std::uint64_t>(byte_size(type));
  const bool by_minus_one = kSigned && b == static_cast<Int>(-1);
  const auto quotient = [&]() -> std::uint64_t { return b == 0 ? 0 : by_minus_one ? -x : a / b; };
  const auto remainder = [&]() -> std::uint64_t { return b == 0 || by_minus_one ? 0 : a % b; };
  const auto rounds_up = [&] { return a_negative != b_negative && remainder() != 0; };
  switch (op) {
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return quotient();
    case Rem: return remainder();
    case FloorDiv: return quotient() - (rounds_up() ? 1 : 0);
    case FloorMod: return remainder() + (rounds_up() ? y : 0);
    case Pow: return b_negative ? 0 : power(x, y);
    case Neg: return -x;
    case Abs: return a_negative ? -x : x;
    case Sign: return a_negative ? -1 : a != 0;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case And: return x & y;
    case Or: return x | y;
    case Xor: return x ^ y;
    case Not: return type == ScalarType::Bool ? x ^ 1 : ~x;
    case Shl: return y < width ? x << y : 0;
    case Shr: return y < width ? a >> y : a_negative ? -1 : 0;
    case Popcount: return std::popcount(x << (64 - width));
    case Clz: return std::min<std::uint64_t>(std::countl_zero(x << (64 - width)), width);
    case Eq: return a == b;
    case Ne: return a != b;
    case Lt: return a < b;
    case Le: return a <= b;
    case InBounds: return x < y;
    default: internal_fault("an integer operand for " + std::string(name_of(op)));
  }
}

double floored_remainder(double x, double y) {
  const double remainder = std::fmod(x, y);
  if (remainder == 0) return std::copysign(0.0, y);
  return (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

/// Serves f32 too: rounding these results again is harmless, because a double has over twice the digits.
double on_floats(ScalarOp op, double x, double y) {
  int sign_of_gamma = 0;
  switch (op) {
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return x / y;
    case Rem: return std::fmod(x, y);
    case FloorMod: return floored_remainder(x, y);
    case Pow: return std::pow(x, y);
    case Neg: return -x;
    case Abs: return std::fabs(x);
    case Sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case Min: return std::isnan(x) || x < y ? x : y;
    case Max: return std::isnan(x) || x > y ? x : y;
    case Eq: return x == y;
    case Ne: return x != y;
    case Lt: return x < y;
    case Le: return x <= y;
    case IsNan: return std::isnan(x);
    case IsInf: return std::isinf(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Round: return std::nearbyint(x);
    case Sqrt: return std::sqrt(x);
    case Cbrt: return std::cbrt(x);
    case Hypot: return std::hypot(x, y);
    case Exp: return std::exp(x);
    case Expm1: return std::expm1(x);
    case Log: return std::log(x);
    case Log1p: return std::log1p(x);
    case Log2: return std::log2(x);
    case Log10: return std::log10(x);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Tan: return std::tan(x);
    case Asin: return std::asin(x);
    case Acos: return std::acos(x);
    case Atan: return std::atan(x);
    case Atan2: return std::atan2(x, y);
    case Sinh: return std::sinh(x);
    case Cosh: return std::cosh(x);
    case Tanh: return std::tanh(x);
    case Erf: return std::erf(x);
    case Erfc: return std::erfc(x);
    case Lgamma: return lgamma_r(x, &sign_of_gamma);
    default: internal_fault("a float operand for " + std::string(name_of(op)));
  }
}

double fused_multiply_add(std::span<const Scalar> operands) {
  const double x = operands[0].as_float();
  const double y = operands[1].as_float();
  const double z = operands[2].as_float();
  if (operands[0].type == ScalarType::F64) return std::fma(x, y, z);
  return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
}

}  // namespace

std::string_view name_of(ScalarOp op) { return traits(op).name; }
int arity(ScalarOp op) { return traits(op).arity; }
bool is_predicate(ScalarOp op) { return op >= Eq && op <= IsInf; }

bool is_commutative(ScalarOp op) {
  return op == Add || op == Mul || (op >= Min && op <= Xor) || op == Eq || op == Ne || op == Hypot;
}

bool accepts(ScalarOp op, ScalarType type) {
  switch (traits(op).domain) {
    case Domain::Any: return true;
    case Domain::Numbers: return type != ScalarType::Bool;
    case Domain::Floats: return is_float(type);
    case Domain::Integers: return is_integer(type);
    case Domain::Bits: return !is_float(type);
    case Domain::Indices: return type == ScalarType::I64;
  }
  return false;
}

int cost_of(ScalarOp op, ScalarType type) {
  const bool long_division = is_float(type) && (op == Rem || op == FloorMod);
  return long_division ? 60 : traits(op).cost;
}

Scalar evaluate(ScalarOp op, ScalarType result, std::span<const Scalar> operands) {
  const Scalar x = operands.front();
  const Scalar y = operands.back();
  if (op == Select) return operands[x.bits != 0 ? 1 : 2];
  if (op == Cast) return convert(x, result);
  if (op == Bitcast) return Scalar::load(result, &x.bits);
  if (op == Fma) return Scalar::of_float(result, fused_multiply_add(operands));
  if (is_float(x.type)) return Scalar::of_float(result, on_floats(op, x.as_float(), y.as_float()));
  const std::uint64_t bits = is_signed(x.type) ? on_integers<std::int64_t>(op, x.type, x.bits, y.bits)
                                               : on_integers<std::uint64_t>(op, x.type, x.bits, y.bits);
  return Scalar::of_int(result, static_cast<std::int64_t>(bits));
}

}  // namespace weft
