#!/usr/bin/env bash
# on_processes.sh COUNT COMMAND... runs the command under Open MPI's mpirun, on this machine alone and over shared
# memory. It exits with 77, which stands for a skipped test, if there is no such mpirun.
set -euo pipefail

[[ $(mpirun --version 2>/dev/null) == *"Open MPI"* ]] || exit 77

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm_rsh_agent=false
# Containers often forbid one process to read another's memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0
exec mpirun --quiet --oversubscribe --bind-to none -n "$@"
