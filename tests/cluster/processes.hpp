#pragma once

#include "../compiler/harness.hpp"
#include "cluster/distributed_program.hpp"
#include "thread_group.hpp"

namespace weft::tests {

/// A distributed program with a thread for each process. It takes and gives whole arrays.
class OnProcesses {
 public:
  /// Without `arrives_as_block`, every array arrives in blocks.
  OnProcesses(const ir::Module& module, int processes, const compile::Options& options,
              cluster::Distribution distribution);

  Data operator()(const Data& arguments) const;

  /// What all processes together have sent for the program itself, by kind.
  std::map<std::string, std::int64_t> bytes() const;
  const cluster::DistributedProgram& operator[](int rank) const { return programs_[rank]; }

  /// The rows of an argument that each process hands in.
  std::function<cluster::Rows(std::int64_t rows, int rank, int processes)> block_of = cluster::block_of;

 private:
  cluster::ThreadTransport::Mail mail_;
  cluster::Distribution distribution_;
  std::size_t results_;
  std::deque<cluster::Communicator> communicators_;
  std::deque<cluster::DistributedProgram> programs_;
};

}  // namespace weft::tests
