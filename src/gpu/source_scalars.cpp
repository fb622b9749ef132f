#include "gpu/source_scalars.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace weft::gpu::source {

using enum ScalarOp;
using enum ScalarType;

namespace {

std::string float_literal(Scalar value) {
  const double number = value.as_float();
  if (!std::isfinite(number)) return from_bits(value.type, fmt::format("{:#x}", value.bits));
  std::array<char, 32> hexadecimal{};  // fmt 9 would write the locale's decimal mark.
  std::to_chars(hexadecimal.begin(), hexadecimal.end(), std::abs(number), std::chars_format::hex);
  const std::string digits = fmt::format("0x{}{}", hexadecimal.data(), value.type == F32 ? "f" : "");
  return std::signbit(number) ? "(-" + digits + ")" : digits;
}

std::string integer_literal(Scalar value) {
  if (byte_size(value.type) < 4) return fmt::format("({}){}", name_of(value.type), value.as_int());
  const std::string_view suffix = byte_size(value.type) == 8 ? "L" : "";
  if (is_unsigned(value.type)) return fmt::format("{}U{}", value.bits, suffix);
  if (value.as_int() >= 0) return fmt::format("{}{}", value.bits, suffix);
  // C has no negative literals, and the least value has no positive twin.
  if (value == Scalar::least(value.type)) return fmt::format("({}{} - 1)", value.as_int() + 1, suffix);
  return fmt::format("({}{})", value.as_int(), suffix);
}

std::string cast(ScalarType to, const Operand& x) {
  if (to == Bool) return x.text + " != 0";
  if (x.type == I64 && to == F32) return "f32_of_i64(" + x.text + ")";
  if (is_float(x.type) && !is_float(to)) return fmt::format("saturate_{}_{}({})", name_of(x.type), name_of(to), x.text);
  return fmt::format("({}){}", name_of(to), x.text);
}

// In the patterns below, {0} to {2} are the operands.

std::string call(std::string_view function, ScalarOp op) {
  constexpr std::string_view kLists[] = {"{0}", "{0}, {1}", "{0}, {1}, {2}"};
  return fmt::format("{}({})", function, kLists[arity(op) - 1]);
}

std::string helper_call(ScalarOp op) { return call(std::string(name_of(op)) + "_$T", op); }

std::string on_floats(ScalarOp op, const Operand& last) {
  const bool last_is_number = last.constant && !std::isnan(last.constant->as_float());
  switch (op) {
    case Add: return "{0} + {1}";
    case Sub: return "{0} - {1}";
    case Mul: return "{0} * {1}";
    case Div: return "{0} / {1}";
    case Neg: return "-{0}";
    case Rem: return call("fmod", op);
    case Abs: return call("fabs", op);
    case Round: return call("rint", op);
    case FloorMod: return helper_call(op);
    case Sign: return "{0} > 0 ? ($T)1 : {0} < 0 ? ($T)-1 : {0}";
    case Min: return last_is_number ? "{0} >= {1} ? {1} : {0}" : "({0} < {1}) | ({0} != {0}) ? {0} : {1}";
    case Max: return last_is_number ? "{0} <= {1} ? {1} : {0}" : "({0} > {1}) | ({0} != {0}) ? {0} : {1}";
    case IsNan: return "{0} != {0}";
    case IsInf: return "fabs({0}) == $G";
    default: return call(name_of(op), op);
  }
}

/// A positive constant needs no guard, and the device's compiler turns it into a multiplication.
std::string division(ScalarOp op, const Operand& divisor) {
  if (!is_signed(divisor.type)) op = op == FloorDiv ? Div : op == FloorMod ? Rem : op;
  if (!divisor.constant || divisor.constant->as_int() <= 0) return helper_call(op);
  if (op == Div) return "{0} / {1}";
  if (op == Rem) return "{0} % {1}";
  if (const std::uint64_t bits = divisor.constant->bits; std::has_single_bit(bits))
    return op == FloorDiv ? fmt::format("{{0}} >> {}", std::countr_zero(bits)) : "{0} & ({1} - 1)";
  return op == FloorDiv ? "{0} / {1} - ({0} % {1} < 0)" : "{0} % {1} + ({0} % {1} < 0 ? {1} : 0)";
}

/// Signed overflow is undefined in C, and narrow unsigned types are promoted to a signed one.
std::string wrapping(std::string_view sign, ScalarType type) {
  return type == word_of(type) ? fmt::format("{{0}} {} {{1}}", sign)
                               : fmt::format("($T)(($W){{0}} {} ($W){{1}})", sign);
}

std::string on_integers(ScalarOp op, const Operand& last) {
  const ScalarType type = last.type;
  const bool is_short_shift = last.constant && last.constant->bits < 8U * byte_size(type);
  switch (op) {
    case Add: return wrapping("+", type);
    case Sub: return wrapping("-", type);
    case Mul: return wrapping("*", type);
    case Div:
    case Rem:
    case FloorDiv:
    case FloorMod: return division(op, last);
    case Neg: return "($T)(0 - ($W){0})";
    case Abs: return is_signed(type) ? "{0} < 0 ? ($T)(0 - ($W){0}) : {0}" : "{0}";
    case Sign: return is_signed(type) ? "({0} > 0) - ({0} < 0)" : "{0} != 0";
    case Min: return "{0} < {1} ? {0} : {1}";
    case Max: return "{0} > {1} ? {0} : {1}";
    case And: return "{0} & {1}";
    case Or: return "{0} | {1}";
    case Xor: return "{0} ^ {1}";
    case Not: return type == Bool ? "!{0}" : "($T)~{0}";
    case Shl: return is_short_shift ? "($T)(($W){0} << {1})" : helper_call(op);
    case Shr: return is_short_shift ? "{0} >> {1}" : helper_call(op);
    case Popcount: return "count_ones$M(($W)($U){0})";
    case Clz: return "leading_zeros$M(($W)($U){0}) - ($M - $N)";
    case InBounds: return "(u64){0} < (u64){1}";
    default: return helper_call(op);
  }
}

std::string pattern_of(ScalarOp op, const Operand& last) {
  switch (op) {
    case Eq: return "{0} == {1}";
    case Ne: return "{0} != {1}";
    case Lt: return "{0} < {1}";
    case Le: return "{0} <= {1}";
    case Select: return "{0} ? {1} : {2}";
    default: return is_float(last.type) ? on_floats(op, last) : on_integers(op, last);
  }
}

std::string property(char letter, ScalarType type) {
  switch (letter) {
    case 'T': return std::string(name_of(type));
    case 'U': return "u" + property('N', type);
    case 'W': return property('T', word_of(type));
    case 'N': return std::to_string(8 * byte_size(type));
    case 'M': return property('N', word_of(type));
    case 'L': return literal(Scalar::least(type));
    default: return literal(Scalar::greatest(type));
  }
}

}  // namespace

std::string literal(Scalar value) {
  if (value.type == Bool) return to_string(value);
  return is_float(value.type) ? float_literal(value) : integer_literal(value);
}

std::string_view stored_name(ScalarType type) { return name_of(type == Bool ? U8 : type); }

ScalarType word_of(ScalarType type) { return byte_size(type) == 8 ? U64 : U32; }

std::string to_bits(ScalarType type, const std::string& value) {
  return is_float(type) ? fmt::format("bits_of_{}({})", name_of(type), value) : value;
}

std::string from_bits(ScalarType type, const std::string& bits) {
  if (type == Bool) return "(u8)" + bits + " != 0";
  return is_float(type) ? for_type("$T_of_bits(($U)", type) + bits + ")" : for_type("($T)", type) + bits;
}

std::string for_type(std::string_view pattern, ScalarType type) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$') {
      text += property(pattern[++at], type);
    } else {
      text += pattern[at];
    }
  }
  return text;
}

std::string expression(ScalarOp op, ScalarType result, const std::vector<Operand>& operands) {
  const Operand& first = operands.front();
  const Operand& last = operands.back();
  if (op == Cast) return cast(result, first);
  if (op == Bitcast) return from_bits(result, to_bits(first.type, first.text));
  return fmt::format(fmt::runtime(for_type(pattern_of(op, last), last.type)), first.text,
                     operands[operands.size() / 2].text, last.text);
}

}  // namespace weft::gpu::source
