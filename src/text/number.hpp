#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "support/scalar.hpp"
#include "support/site.hpp"

// A number here is the text of a Number token, or one of pi, inf, nan, lowest and highest, with "-" before it or not.

namespace weft::text {

inline constexpr std::array<std::string_view, 5> kNamedNumbers = {"pi", "inf", "nan", "lowest", "highest"};

bool is_named_number(std::string_view name);

/// Whether only a float type can hold the number.
bool is_decimal(std::string_view number);

/// The number as a value of `type`, rounded once. Empty if it does not fit.
std::optional<Scalar> to_scalar(std::string_view number, ScalarType type);
/// Why to_scalar gives nothing.
std::string describe_misfit(std::string_view number, ScalarType type);
/// to_scalar, or an error at `site`.
Scalar read_number(std::string_view number, ScalarType type, const SitePtr& site);

}  // namespace weft::text
