#pragma once

#include "cli/console.hpp"
#include "cli/request.hpp"

namespace weft::cli {

void export_library(const Request& request, const Console& console);

}  // namespace weft::cli
