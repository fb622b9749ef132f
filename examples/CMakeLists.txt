add_executable(nbody nbody.cpp)
target_link_libraries(nbody PRIVATE weft::weft)

if(TARGET weft::mpi)
  add_executable(heat_mpi heat_mpi.cpp)
  target_link_libraries(heat_mpi PRIVATE weft::mpi)
endif()
