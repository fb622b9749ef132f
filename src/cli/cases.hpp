#pragma once

#include "cli/console.hpp"
#include "compile/program.hpp"

namespace weft::cli {

struct Tally {
  int passed = 0;
  int failed = 0;
};

/// Checks the `# case` and `# reject` comments of files, and of the .weft files in folders. Each failure goes to
/// `sink`.
Tally run_cases(const std::vector<std::string>& places, const compile::Options& options, const Sink& sink);

}  // namespace weft::cli
