#pragma once

#include "cli/commands.hpp"

namespace weft::cli {

struct Tally {
  int passed = 0;
  int failed = 0;
};

/// Checks the `# case` and `# reject` comments of files, and of the .weft files in folders. Each failure goes to
/// `sink`. In a cluster, only the first process sees results, so only its tally counts.
Tally run_cases(const std::vector<std::string>& places, Session& session, const Sink& sink);

}  // namespace weft::cli
