#pragma once

#include "cluster/communicator.hpp"

namespace weft::cluster {

/// Loads libweft_mpi.so, and calls `work` with the processes that a launcher has started. Without a launcher there is
/// one. Throws an Error that says what to do if the module is missing. A process can do this once.
void with_mpi(const std::function<void(Communicator&)>& work);

/// What the environment says of a launcher, for a process that does not start MPI.
bool is_first_of_several_launched();

}  // namespace weft::cluster
