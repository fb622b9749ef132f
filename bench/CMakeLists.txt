add_executable(weft_placement EXCLUDE_FROM_ALL placement/main.cpp placement/decisions.cpp)
target_compile_definitions(weft_placement PRIVATE WEFT_PLACEMENT_FOLDER="${PROJECT_SOURCE_DIR}/examples/placement")
target_link_libraries(weft_placement PRIVATE weft_tuning weft_passes weft_cpu)

add_executable(weft_bench_groups EXCLUDE_FROM_ALL groups.cpp)
target_include_directories(weft_bench_groups PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(weft_bench_groups PRIVATE weft::weft fmt::fmt-header-only)

find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(STATUS "Without OpenMP there is no weft_bench")
  return()
endif()

# -ffast-math is given to the compiler only: given to the linker, it would flush the whole process's subnormals to zero.
add_library(weft_yardsticks OBJECT EXCLUDE_FROM_ALL yardsticks.cpp)
target_compile_options(weft_yardsticks PRIVATE -O3 -march=native -ffp-contract=fast -ffast-math -w)
target_link_libraries(weft_yardsticks PUBLIC OpenMP::OpenMP_CXX)

add_executable(weft_bench EXCLUDE_FROM_ALL bench.cpp)
target_compile_options(weft_bench PRIVATE -O2)
target_include_directories(weft_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(weft_bench PRIVATE weft::weft weft_yardsticks fmt::fmt-header-only)
