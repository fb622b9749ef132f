# find_package(weft) gives weft::weft. With COMPONENTS mpi it also gives weft::mpi, for <weft/mpi.hpp>.

include(${CMAKE_CURRENT_LIST_DIR}/weftTargets.cmake)

if(mpi IN_LIST weft_FIND_COMPONENTS)
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
  set(weft_mpi_FOUND ${MPI_CXX_FOUND})
  if(weft_mpi_FOUND AND NOT TARGET weft::mpi)
    add_library(weft::mpi INTERFACE IMPORTED)
    target_link_libraries(weft::mpi INTERFACE weft::weft MPI::MPI_CXX)
  endif()
endif()

foreach(weft_component IN LISTS weft_FIND_COMPONENTS)
  if(weft_FIND_REQUIRED_${weft_component} AND NOT weft_${weft_component}_FOUND)
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "The component '${weft_component}' is missing. The only one is mpi, which needs MPI 3.")
  endif()
endforeach()
