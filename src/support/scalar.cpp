#include "support/scalar.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace weft {

static_assert(std::endian::native == std::endian::little, "Scalar::load and Scalar::store copy the low bytes");

namespace {

Scalar of_f32(float value) { return {ScalarType::F32, std::bit_cast<std::uint32_t>(value)}; }
Scalar of_f64(double value) { return {ScalarType::F64, std::bit_cast<std::uint64_t>(value)}; }
int unused_bits(ScalarType type) { return 64 - 8 * byte_size(type); }

}  // namespace

std::string_view name_of(ScalarType type) {
  constexpr std::string_view kNames[] = {"bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"};
  return kNames[static_cast<int>(type)];
}

Scalar Scalar::of_int(ScalarType type, std::int64_t value) {
  if (type == ScalarType::F32) return of_f32(static_cast<float>(value));
  if (type == ScalarType::F64) return of_f64(static_cast<double>(value));
  if (type == ScalarType::Bool) return of_bool(value != 0);
  const int unused = unused_bits(type);
  const std::uint64_t raised = static_cast<std::uint64_t>(value) << unused;
  if (is_unsigned(type)) return {type, raised >> unused};
  return {type, static_cast<std::uint64_t>(static_cast<std::int64_t>(raised) >> unused)};
}

Scalar Scalar::of_float(ScalarType type, double value) {
  if (type == ScalarType::F32) return of_f32(static_cast<float>(value));
  if (type == ScalarType::F64) return of_f64(value);
  if (type == ScalarType::Bool) return of_bool(value != 0);
  if (std::isnan(value)) return {type, 0};
  if (value <= least(type).as_float()) return least(type);
  if (value >= greatest(type).as_float()) return greatest(type);
  return is_signed(type) ? of_int(type, static_cast<std::int64_t>(value))
                         : Scalar{type, static_cast<std::uint64_t>(value)};
}

Scalar Scalar::least(ScalarType type) {
  if (is_float(type)) return of_float(type, -std::numeric_limits<double>::infinity());
  return {type, is_signed(type) ? ~greatest(type).bits : 0};
}

Scalar Scalar::greatest(ScalarType type) {
  if (is_float(type)) return of_float(type, std::numeric_limits<double>::infinity());
  if (type == ScalarType::Bool) return of_bool(true);
  return {type, ~std::uint64_t{0} >> (unused_bits(type) + (is_signed(type) ? 1 : 0))};
}

Scalar Scalar::load(ScalarType type, const void* address) {
  std::uint64_t bits = 0;
  switch (byte_size(type)) {
    case 1: std::memcpy(&bits, address, 1); break;
    case 2: std::memcpy(&bits, address, 2); break;
    case 4: std::memcpy(&bits, address, 4); break;
    default: std::memcpy(&bits, address, 8);
  }
  return is_float(type) ? Scalar{type, bits} : of_int(type, static_cast<std::int64_t>(bits));
}

void Scalar::store(void* address) const {
  switch (byte_size(type)) {
    case 1: std::memcpy(address, &bits, 1); break;
    case 2: std::memcpy(address, &bits, 2); break;
    case 4: std::memcpy(address, &bits, 4); break;
    default: std::memcpy(address, &bits, 8);
  }
}

double Scalar::as_float() const {
  if (type == ScalarType::F32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == ScalarType::F64) return std::bit_cast<double>(bits);
  return is_signed(type) ? static_cast<double>(as_int()) : static_cast<double>(bits);
}

std::string to_string(Scalar value) {
  if (value.type == ScalarType::Bool) return value.bits != 0 ? "true" : "false";
  if (is_signed(value.type)) return fmt::format("{}", value.as_int());
  if (is_unsigned(value.type)) return fmt::format("{}", value.bits);
  const double number = value.as_float();
  if (std::isnan(number)) return "nan";
  const std::string text =
      value.type == ScalarType::F32 ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string fill_in(std::string_view pattern, std::span<const Scalar> values) {
  std::string text;
  std::size_t used = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view pair = pattern.substr(at, 2);
    if (pair == "{}" && used < values.size()) {
      text += to_string(values[used++]);
      ++at;
    } else {
      text += pattern[at];
      if (pair == "{{" || pair == "}}") ++at;
    }
  }
  return text;
}

std::string escape_braces(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return escaped;
}

}  // namespace weft
