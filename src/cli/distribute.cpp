#include "cli/distribute.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cluster/agreement.hpp"
#include "cluster/mpi_module.hpp"
#include "io/output_file.hpp"
#include "support/digest.hpp"
#include "text/script.hpp"

namespace weft::cli {

bool asks_to_distribute(const std::vector<std::string>& words) {
  const auto end = std::ranges::find(words, "--");
  return std::find(words.begin(), end, "--distribute") != end;
}

ExitStatus execute_distributed(const std::vector<std::string>& words, const Console& console,
                               const compile::Options& defaults) {
  ExitStatus status = kSuccess;
  cluster::with_mpi([&](cluster::Communicator& cluster) {
    cluster.set_last_resort([&](std::string_view message) {
      io::remove_unfinished_outputs();
      console.err(fmt::format("{}\n", message));
    });
    Session session{.defaults = defaults, .cluster = &cluster};
    const Sink nowhere = [](std::string_view /*text*/) {};
    // mpirun gives each process a terminal even when its own output goes to a file, so nothing may be abbreviated.
    const Console own = cluster.rank() == 0 ? Console{console.out, console.err} : Console{nowhere, nowhere};
    status = execute(words, own, session);
    // No process may end before the first has printed, since a launcher stops all at the first failure.
    status = cluster.all_gather(status).front();
  });
  return status;
}

void together(const Session& session, const std::function<void()>& work) {
  if (session.cluster == nullptr) return work();
  std::exception_ptr wrong_usage;
  try {
    session.cluster->together([&] {
      try {
        work();
      } catch (const UsageError&) {
        wrong_usage = std::current_exception();
        throw;
      } catch (const text::NoSuchEntry&) {
        wrong_usage = std::current_exception();
        throw;
      }
    });
  } catch (const Error&) {
    if (std::ranges::count(session.cluster->all_gather<char>(wrong_usage != nullptr), 0) > 0) throw;
    std::rethrow_exception(wrong_usage);
  }
}

void join_cluster(Request& request, const Session& session, const Console& console) {
  if (session.cluster == nullptr) {
    if (request.command == "run" && cluster::is_first_of_several_launched())
      console.err("weft: warning: without --distribute, each process runs the whole program by itself\n");
    return;
  }
  request.cluster = session.cluster;
  if (!request.split_from) request.split_from = session.split_from;
  // Devices, threads and the paths of inputs may differ.
  require_same(*session.cluster, {{"the command", digest_of({request.command})},
                                  {"the output file", digest_of({request.output.value_or("")})},
                                  {"the number of runs", digest_of({std::to_string(request.runs)})}});
}

}  // namespace weft::cli
