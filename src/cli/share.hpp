#pragma once

#include <map>

#include "cli/request.hpp"
#include "cluster/agreement.hpp"
#include "cluster/distributed_program.hpp"
#include "text/script.hpp"

namespace weft::cli {

/// One process's share of a job under --distribute. Arrays among the results are its blocks.
class Share {
 public:
  Share(ir::Module module, const Request& request);

  cluster::Communicator& cluster() const { return cluster_; }

  /// Large arrays become this process's blocks. All processes call it together, and must have been given the same.
  std::vector<runtime::Datum> read_inputs(const text::Entry& entry, const Request& request);
  /// For the inputs that were read last. Before any are, it takes every array for a block.
  const cluster::DistributedProgram& program();

 private:
  cluster::Communicator& cluster_;
  ir::Module module_;
  compile::Options options_;
  cluster::Distribution distribution_;
  cluster::Claim claim_;
  std::map<std::vector<bool>, cluster::DistributedProgram> programs_;  ///< By which arguments are blocks.
};

}  // namespace weft::cli
