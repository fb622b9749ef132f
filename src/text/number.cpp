#include "text/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "text/wording.hpp"

namespace weft::text {
namespace {

constexpr std::string_view kPi = "3.14159265358979323846264338";

struct SignedText {
  bool negative;
  std::string digits;
};

SignedText split_sign(std::string_view number) {
  const bool negative = number.starts_with('-');
  std::string digits(number.substr(negative ? 1 : 0));
  std::erase(digits, '_');
  return {negative, digits == "pi" ? std::string(kPi) : digits};
}

bool is_hex(std::string_view digits) { return digits.starts_with("0x") || digits.starts_with("0X"); }

std::optional<Scalar> to_integer(const SignedText& number, ScalarType type) {
  const std::string& digits = number.digits;
  if (digits == "lowest" || digits == "highest") {
    const Scalar extreme = digits == "lowest" ? Scalar::least(type) : Scalar::greatest(type);
    return to_integer(split_sign((number.negative != (digits == "lowest") ? "-" : "") +
                                 std::to_string(digits == "lowest" ? 0 - extreme.bits : extreme.bits)),
                      type);
  }
  std::uint64_t magnitude = 0;
  const bool hex = is_hex(digits);
  const char* end = digits.data() + digits.size();
  const std::from_chars_result read = std::from_chars(digits.data() + (hex ? 2 : 0), end, magnitude, hex ? 16 : 10);
  const std::uint64_t limit = number.negative ? 0 - Scalar::least(type).bits : Scalar::greatest(type).bits;
  if (read.ec != std::errc() || read.ptr != end || magnitude > limit) return std::nullopt;
  return Scalar::of_int(type, static_cast<std::int64_t>(number.negative ? 0 - magnitude : magnitude));
}

std::optional<Scalar> to_float(const SignedText& number, ScalarType type) {
  // The host program's locale must not decide what a decimal point is.
  static const locale_t kPlainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string& digits = number.digits;
  double value = 0;
  if (digits == "lowest" || digits == "highest") {
    value = (digits == "lowest" ? Scalar::least(type) : Scalar::greatest(type)).as_float();
  } else {
    value = type == ScalarType::F32 ? strtof_l(digits.c_str(), nullptr, kPlainLocale)
                                    : strtod_l(digits.c_str(), nullptr, kPlainLocale);
    if (std::isinf(value) && digits != "inf") return std::nullopt;
  }
  return Scalar::of_float(type, number.negative ? -value : value);
}

}  // namespace

bool is_named_number(std::string_view name) { return std::ranges::count(kNamedNumbers, name) > 0; }

bool is_decimal(std::string_view number) {
  const std::string digits = split_sign(number).digits;
  if (is_named_number(digits)) return digits == "inf" || digits == "nan";
  return !is_hex(digits) && digits.find_first_of(".eE") != std::string::npos;
}

std::optional<Scalar> to_scalar(std::string_view number, ScalarType type) {
  if (type == ScalarType::Bool) return std::nullopt;
  return is_float(type) ? to_float(split_sign(number), type) : to_integer(split_sign(number), type);
}

std::string describe_misfit(std::string_view number, ScalarType type) {
  const std::string shown = abridged(number);
  if (type == ScalarType::Bool) return fmt::format("expected a bool (true or false), found the number {}", shown);
  if (is_float(type)) return fmt::format("the literal {} is too large for {}", shown, name_of(type));
  if (is_decimal(number)) {
    return fmt::format("the literal {} cannot be {}: a decimal never becomes an integer", shown, name_of(type));
  }
  return fmt::format("the literal {} does not fit in {}, which holds {} to {}", shown, name_of(type),
                     to_string(Scalar::least(type)), to_string(Scalar::greatest(type)));
}

Scalar read_number(std::string_view number, ScalarType type, const SitePtr& site) {
  const std::optional<Scalar> value = to_scalar(number, type);
  if (!value) fail_at(site, describe_misfit(number, type));
  return *value;
}

}  // namespace weft::text
