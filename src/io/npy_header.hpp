#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/scalar.hpp"

namespace weft::io {

/// What the Python dictionary at the start of a .npy file says.
struct NpyHeader {
  ScalarType element = ScalarType::F64;
  bool swapped = false;  ///< The byte order is not this machine's.
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// Throws Error, naming `path`, if the text is malformed or describes data that Weft has no type for.
NpyHeader parse_npy_header(std::string_view text, std::string_view path);

/// The dictionary for a C-ordered array in this machine's byte order, without padding.
std::string format_npy_header(ScalarType element, std::span<const std::int64_t> shape);

}  // namespace weft::io
