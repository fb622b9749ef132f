#pragma once

#include <functional>
#include <string_view>

namespace weft::cli {

using Sink = std::function<void(std::string_view)>;

/// Where a command's text goes.
struct Console {
  Sink out;
  Sink err;
  bool is_terminal = false;  ///< Whether a person reads `out`.
};

}  // namespace weft::cli
