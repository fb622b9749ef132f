#include "cluster/mpi_module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/resources.hpp"
#include "support/site.hpp"

namespace weft::cluster {
namespace {

std::filesystem::path module_path() {
  if (const std::string given = runtime::from_environment("WEFT_MPI_MODULE"); !given.empty()) return given;
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() / "lib/libweft_mpi.so";
}

/// Empty unless a launcher has started several processes.
std::string launched_rank() {
  constexpr std::pair<const char*, const char*> kRankAndSize[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                  {"PMI_RANK", "PMI_SIZE"}};
  for (const auto& [rank, size] : kRankAndSize) {
    const std::string count = runtime::from_environment(size);
    if (!count.empty() && count != "1") return runtime::from_environment(rank);
  }
  return "";
}

}  // namespace

void with_mpi(const std::function<void(Communicator&)>& work) {
  const std::filesystem::path path = module_path();
  // Open MPI's plug-ins look for its symbols among the global ones.
  void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const start = module != nullptr ? dlsym(module, "weft_mpi_start_1") : nullptr;
  void* const finish = start != nullptr ? dlsym(module, "weft_mpi_finish_1") : nullptr;
  if (finish == nullptr) {
    // If the first process lacks it too, the launcher ends the others before they repeat the message.
    if (const std::string rank = launched_rank(); !rank.empty() && rank != "0") sleep(3);
    fail_at(nullptr, fmt::format("--distribute needs Weft's MPI module, which cannot be loaded: {}\n"
                                 "  Install MPI (on Debian or Ubuntu: apt-get install openmpi-bin libopenmpi-dev) and "
                                 "build Weft again,\n  or set WEFT_MPI_MODULE to the path of libweft_mpi.so.",
                                 dlerror()));  // NOLINT(concurrency-mt-unsafe)
  }
  {
    Communicator communicator(std::unique_ptr<detail::Transport>(reinterpret_cast<detail::Transport* (*)()>(start)()));
    work(communicator);
  }
  reinterpret_cast<void (*)()>(finish)();
}

bool is_first_of_several_launched() { return launched_rank() == "0"; }

}  // namespace weft::cluster
