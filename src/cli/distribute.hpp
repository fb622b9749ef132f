#pragma once

#include "cli/commands.hpp"

// How the processes of --distribute stay together through a command.

namespace weft::cli {

/// Whether --distribute is among the options. It is looked for first, so that a wrong one is reported only once.
bool asks_to_distribute(const std::vector<std::string>& words);

/// Starts MPI, executes the command with the other processes, and returns the first one's status. Only that one prints.
ExitStatus execute_distributed(const std::vector<std::string>& words, const Console& console,
                               const compile::Options& defaults);

/// Only calls `work`, unless the session has a cluster. Then all of its processes throw if any does. A command line
/// that is wrong for all of them is still a UsageError.
void together(const Session& session, const std::function<void()>& work);

/// Adds the session's cluster to the request, and checks that all its processes are asked the same. Without a cluster,
/// it warns if a launcher has started several.
void join_cluster(Request& request, const Session& session, const Console& console);

}  // namespace weft::cli
