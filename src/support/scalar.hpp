#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <weft/scalar.hpp>

namespace weft {

constexpr bool is_float(ScalarType type) { return type == ScalarType::F32 || type == ScalarType::F64; }
constexpr bool is_signed(ScalarType type) { return type >= ScalarType::I8 && type <= ScalarType::I64; }
constexpr bool is_unsigned(ScalarType type) { return type >= ScalarType::U8 && type <= ScalarType::U64; }
constexpr bool is_integer(ScalarType type) { return is_signed(type) || is_unsigned(type); }

constexpr int byte_size(ScalarType type) {
  constexpr int kSizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
  return kSizes[static_cast<int>(type)];
}

/// The name in the language: "f32".
std::string_view name_of(ScalarType type);

/// One value of any scalar type.
struct Scalar {
  ScalarType type = ScalarType::I64;
  /// Signed integers are sign-extended; everything else, the bits of an f32 too, is zero-extended.
  std::uint64_t bits = 0;

  /// Wraps to an integer type, rounds to a float type.
  static Scalar of_int(ScalarType type, std::int64_t value);
  /// Rounds to a float type, truncates and saturates to an integer type.
  static Scalar of_float(ScalarType type, double value);
  static Scalar of_bool(bool value) { return {ScalarType::Bool, value ? 1U : 0U}; }
  /// The least and the greatest value. For floats these are the infinities.
  static Scalar least(ScalarType type);
  static Scalar greatest(ScalarType type);
  static Scalar load(ScalarType type, const void* address);

  void store(void* address) const;
  std::int64_t as_int() const { return static_cast<std::int64_t>(bits); }
  /// The nearest double, whatever the type.
  double as_float() const;

  bool operator==(const Scalar&) const = default;
};

/// Floats print with the fewest digits that read back the same, and always look like floats: "1.0", "1e-09", "nan".
std::string to_string(Scalar value);

/// Replaces each "{}" in `pattern` by the next value. "{{" and "}}" stand for braces.
std::string fill_in(std::string_view pattern, std::span<const Scalar> values);
/// Doubles the braces, so that fill_in gives `text` back.
std::string escape_braces(std::string_view text);

}  // namespace weft
