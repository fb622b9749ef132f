#pragma once

#include "cli/console.hpp"
#include "cli/request.hpp"

namespace weft::cli {

enum ExitStatus : std::uint8_t { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

class Job;

/// What the commands of one process share, as those of `weft test` do.
struct Session {
  compile::Options defaults;
  std::shared_ptr<const Job> last_job;  ///< The next run of the same entry point need not compile it again.
  cluster::Communicator* cluster = nullptr;
  std::optional<std::int64_t> split_from;
};

/// Does what a command line asks, and reports any error to the console. `words` leaves out the program's name.
ExitStatus execute(const std::vector<std::string>& words, const Console& console, Session& session);

}  // namespace weft::cli
