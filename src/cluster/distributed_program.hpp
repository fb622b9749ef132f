#pragma once

#include <optional>

#include "cluster/blocks.hpp"
#include "cluster/communication.hpp"
#include "compile/program.hpp"

namespace weft::cluster {

class Communicator;
class Network;

/// It must be the same on all processes.
struct Distribution {
  /// For each parameter, whether each process hands in its own block. The others get the same whole value everywhere.
  std::vector<bool> arrives_as_block;
  /// 0 splits every array, however small, which is for tests.
  std::int64_t split_from = kSplitFrom;
  /// Whether arrays leave as blocks. Otherwise every process gets the whole of each result.
  bool leaves_as_blocks = true;
};

/// One process's share of a module. All processes must construct it alike, and run it together, one run at a time.
class DistributedProgram {
 public:
  /// Does not communicate. The communicator must outlive the program.
  DistributedProgram(ir::Module module, const compile::Options& options, Communicator& communicator,
                     const Distribution& distribution);
  ~DistributedProgram();

  /// Blocks follow one another in the order of the processes. They may be uneven or empty, but move least if they are
  /// as block_of says. That is how results leave, if they leave as blocks.
  ///
  /// A failure on any process is the same Error on all.
  void run(std::span<const runtime::Datum> arguments, std::span<runtime::Datum> results) const;

  /// Every place that may communicate, in the same order on all processes. `times` is 0 for those that have not.
  std::vector<Communication> communications() const;
  /// What this process runs: for its kernels, transfers, statistics and listings.
  const compile::Program& local() const { return *local_; }

 private:
  std::shared_ptr<Network> network_;
  Distribution distribution_;
  Communication* arguments_ = nullptr;  ///< The account for taking in blocks.
  std::optional<compile::Program> local_;
};

}  // namespace weft::cluster
