#pragma once

#include <string>
#include <vector>

namespace weft::cli {

/// The `weft` command, with this process's signals and standard streams. Returns the exit status. `words` leaves out
/// the program's name.
int run_as_process(const std::vector<std::string>& words);

}  // namespace weft::cli
