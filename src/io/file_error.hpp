#pragma once

#include <fmt/core.h>

#include <string_view>
#include <weft/error.hpp>

namespace weft::io {

/// Throws Error for a problem with a data file, which has no line to name.
[[noreturn]] inline void fail_in_file(std::string_view path, std::string_view cause) {
  throw Error(fmt::format("{}: error: {}", path, cause));
}

}  // namespace weft::io
