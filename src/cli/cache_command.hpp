#pragma once

#include "cli/console.hpp"
#include "cli/request.hpp"

namespace weft::cli {

/// `weft cache` and `weft cache clear`.
void cache(const Request& request, const Console& console);

}  // namespace weft::cli
