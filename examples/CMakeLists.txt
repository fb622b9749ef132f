add_executable(nbody nbody.cpp)
target_link_libraries(nbody PRIVATE weft::weft)
