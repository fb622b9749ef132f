# Stand-ins for libcuda and libnvrtc. A program uses them if their folder is first in LD_LIBRARY_PATH.

set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/lib)
add_library(stand_in_cuda SHARED device.cpp grid.cpp machine.cpp modules.cpp streams.cpp)
add_library(stand_in_nvrtc SHARED nvrtc.cpp)
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(stand_in_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)
foreach(library stand_in_cuda stand_in_nvrtc)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
  target_include_directories(${library} PRIVATE ${PROJECT_BINARY_DIR}/layers/drivers)
endforeach()
# A fortified longjmp refuses to go to another stack.
target_compile_options(stand_in_cuda PRIVATE -U_FORTIFY_SOURCE)
target_compile_options(stand_in_nvrtc PRIVATE -O0)
target_compile_definitions(stand_in_nvrtc PRIVATE STAND_IN_COMPILER="${CMAKE_CXX_COMPILER}"
                                                  STAND_IN_SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
                                                  STAND_IN_CACHE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/compiled")

add_executable(compile_kernels compile_kernels.cpp)
target_compile_options(compile_kernels PRIVATE -O0)
target_link_libraries(compile_kernels PRIVATE weft_drivers)

# cuda_test(NAME COMMAND word... [CONFIGURATIONS Large]) adds two tests. cuda_NAME runs the command on the stand-in, and
# nvrtc_NAME gives the real NVRTC each distinct kernel that it built.
function(cuda_test name)
  cmake_parse_arguments(TEST "" "CONFIGURATIONS" "COMMAND" ${ARGN})
  set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name})
  add_test(NAME cuda_${name} CONFIGURATIONS ${TEST_CONFIGURATIONS}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_stand_in.sh ${stand_in_folder} ${kernels} ${TEST_COMMAND})
  add_test(NAME nvrtc_${name} CONFIGURATIONS ${TEST_CONFIGURATIONS} COMMAND compile_kernels ${kernels})
  set_tests_properties(cuda_${name} PROPERTIES FIXTURES_SETUP ${name} ENVIRONMENT WEFT_VERIFY=1 TIMEOUT 3600)
  set_tests_properties(nvrtc_${name} PROPERTIES FIXTURES_REQUIRED ${name} SKIP_RETURN_CODE 77 TIMEOUT 3600)
endfunction()

cuda_test(prelude COMMAND $<TARGET_FILE:gpu_test> --gtest_brief=1 --gtest_filter=*Cuda)
cuda_test(api COMMAND $<TARGET_FILE:api_test> --gtest_brief=1 --gtest_filter=*OnDevice*/cuda)
cuda_test(sort COMMAND $<TARGET_FILE:compiler_test> --gtest_brief=1 --gtest_filter=DeviceSort.*/cuda CONFIGURATIONS Large)
add_test(NAME cuda_one_for_each_process COMMAND cluster_test --gtest_brief=1 --gtest_filter=LocalShare.*)
set_tests_properties(cuda_one_for_each_process PROPERTIES
                     ENVIRONMENT "LD_LIBRARY_PATH=${stand_in_folder};STAND_IN_DEVICES=90 90")

set(gpu_check_folder ${PROJECT_SOURCE_DIR}/bench/gpu)
add_test(NAME gpu_check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_check.sh ${stand_in_folder} ${gpu_check_folder}/check.sh
                                $<TARGET_FILE:weft_command>)
add_test(NAME nvcc_yardsticks CONFIGURATIONS Large
         COMMAND ${PROJECT_SOURCE_DIR}/tests/if_installed.sh nvcc -std=c++17 ${gpu_check_folder}/yardsticks.cu -lcublas
                 -o yardsticks)
set_tests_properties(gpu_check nvcc_yardsticks PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

set(cases $<TARGET_FILE:weft_command> test --device cuda)
set(conformance ${PROJECT_SOURCE_DIR}/tests/conformance)
cuda_test(selection COMMAND ${cases} ${conformance}/errors.weft ${conformance}/hull.weft ${conformance}/programs.weft)
cuda_test(conformance COMMAND ${cases} ${conformance} CONFIGURATIONS Large)

find_program(WEFT_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)

# race_test(NAME PROGRAMS name... [CONFIGURATIONS Large]) checks every version of the programs' kernels for spills, and
# gives nvcc the listing of the first.
function(race_test name)
  cmake_parse_arguments(TEST "" "CONFIGURATIONS" "PROGRAMS" ${ARGN})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name})
  list(GET TEST_PROGRAMS 0 first)
  add_test(NAME cuda_emit_${name} CONFIGURATIONS ${TEST_CONFIGURATIONS}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/emit_race.sh $<TARGET_FILE:weft_command> ${PROJECT_SOURCE_DIR}/examples
                   ${folder} ${TEST_PROGRAMS})
  add_test(NAME nvrtc_${name} CONFIGURATIONS ${TEST_CONFIGURATIONS} COMMAND compile_kernels --no-spills ${folder})
  add_test(NAME nvcc_${name} CONFIGURATIONS ${TEST_CONFIGURATIONS}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/if_installed.sh ${WEFT_NVCC} --fmad=false -c ${folder}/${first}.cu
                   -o ${folder}/${first}.o)
  set_tests_properties(cuda_emit_${name} PROPERTIES FIXTURES_SETUP ${name})
  set_tests_properties(nvrtc_${name} nvcc_${name} PROPERTIES FIXTURES_REQUIRED ${name} SKIP_RETURN_CODE 77 TIMEOUT 3600)
endfunction()

race_test(race PROGRAMS gemm min_plus saxpy inner black_scholes prefix positives counts ordered sobel mandelbrot nbody)
race_test(long_race PROGRAMS kmeans_step attention multigrid quickhull spmv CONFIGURATIONS Large)

cuda_test(groups COMMAND env WEFT_DEVICE=cuda $<TARGET_FILE:groups_test> --gtest_brief=1 --gtest_filter=-Random*)
set_tests_properties(cuda_groups nvrtc_groups PROPERTIES LABELS kernels)
cuda_test(foreign COMMAND env WEFT_DEVICE=cuda $<TARGET_FILE:foreign_test> --gtest_brief=1)
set_tests_properties(cuda_foreign nvrtc_foreign PROPERTIES LABELS kernels)
