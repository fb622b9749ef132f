#pragma once

#include "cli/console.hpp"
#include "cli/request.hpp"

namespace weft::cli {

enum ExitStatus : std::uint8_t { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

/// Does what a command line asks, and reports any error to the console. `words` leaves out the program's name.
ExitStatus execute(const std::vector<std::string>& words, const Console& console,
                   const compile::Options& defaults = {});

}  // namespace weft::cli
