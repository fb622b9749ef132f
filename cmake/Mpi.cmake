# libweft_mpi.so, which the `weft` command loads for --distribute, and weft::mpi for C++. Nothing else needs MPI.

option(WEFT_WITH_MPI "Build the module for --distribute if MPI is installed" ON)
if(WEFT_WITH_MPI AND NOT SKBUILD)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
endif()
# FindMPI makes its target even when it finds nothing.
if(NOT MPI_CXX_FOUND)
  message(STATUS "Building without MPI, so without --distribute")
  return()
endif()

add_library(weft_mpi_module MODULE src/cluster/mpi/module.cpp)
target_include_directories(weft_mpi_module PRIVATE include)
target_link_libraries(weft_mpi_module PRIVATE MPI::MPI_CXX)
set_target_properties(weft_mpi_module PROPERTIES OUTPUT_NAME weft_mpi INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(weft_command weft_mpi_module)
install(TARGETS weft_mpi_module LIBRARY DESTINATION lib COMPONENT mpi)

# An installed Weft makes this in weftConfig.cmake, with the MPI that its user has.
add_library(weft::mpi INTERFACE IMPORTED GLOBAL)
target_link_libraries(weft::mpi INTERFACE weft::weft MPI::MPI_CXX)
