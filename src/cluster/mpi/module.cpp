// libweft_mpi.so: the only part of the `weft` command that needs MPI. The names end in the version of Transport.

#include <weft/detail/mpi_transport.hpp>

extern "C" WEFT_API weft::detail::Transport* weft_mpi_start_1() {
  // Started without a launcher, Open MPI 4 would start a daemon and look for ssh, only to be able to spawn processes.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  return new weft::detail::MpiTransport(MPI_COMM_WORLD, MPI_THREAD_SERIALIZED);
}

extern "C" WEFT_API void weft_mpi_finish_1() { weft::detail::MpiTransport::finalise(); }
