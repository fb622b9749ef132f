#pragma once

// Distributed functions over MPI. The program links to MPI itself, as with CMake's target weft::mpi.

#include <weft/cluster.hpp>
#include <weft/detail/mpi_transport.hpp>

namespace weft {

/// All processes of `processes` call it together. It works on a duplicate, and initialises MPI if nobody has.
inline Communicator communicator(MPI_Comm processes = MPI_COMM_WORLD) {
  return Communicator(std::make_unique<detail::MpiTransport>(processes));
}

/// Short for `jit(function, weft::communicator(processes), options)`.
template <class F, std::same_as<MPI_Comm> Processes>
DistributedFunction<F> jit(F function, Processes processes, const Options& options = {},
                           detail::Position here = WEFT_DETAIL_HERE) {
  return DistributedFunction<F>(std::move(function), weft::communicator(processes), options, here);
}

}  // namespace weft
