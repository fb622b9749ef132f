find_package(GTest REQUIRED)

# No test may read or write the user's own cache. ctest runs this file, and every test inherits its environment. Kernels
# are not kept, so that each test compiles its own.
set(own_cache ${CMAKE_CURRENT_BINARY_DIR}/own_cache.cmake)
file(WRITE ${own_cache} "set(ENV{WEFT_CACHE_DIR} [[${CMAKE_CURRENT_BINARY_DIR}/cache]])\nset(ENV{WEFT_CACHE_SIZE} 0)\n")
set_directory_properties(PROPERTIES TEST_INCLUDE_FILES ${own_cache})
# The same for a test program that is run by hand.
set_property(TARGET GTest::gtest_main APPEND PROPERTY INTERFACE_SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/no_kernel_cache.cpp)

# weft_test(FOLDER target...) builds tests/FOLDER/*.cpp into the program FOLDER_test, linked to the targets.
function(weft_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_compile_options(${folder}_test PRIVATE -O0)
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT WEFT_VERIFY=1 TIMEOUT 600)
endfunction()

weft_test(math weft_cpu)
weft_test(runtime weft_runtime)
add_subdirectory(drivers)
weft_test(io weft_io ZLIB::ZLIB)
target_sources(io_test PRIVATE fuzz/target.cpp)
# Only ./dev fuzz links it, but lint needs its flags.
add_library(script_fuzzer OBJECT EXCLUDE_FROM_ALL fuzz/script.cpp)
target_link_libraries(script_fuzzer PRIVATE weft_text)
find_program(WEFT_NUMPY_PYTHON python3 HINTS /usr/bin)  # Where ./dev puts NumPy.
if(WEFT_NUMPY_PYTHON)
  add_test(NAME io_numpy
           COMMAND ${WEFT_NUMPY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/io/numpy_round_trip.py $<TARGET_FILE:weft_command>)
  set_tests_properties(io_numpy PROPERTIES SKIP_RETURN_CODE 77)
endif()
weft_test(interp weft_interp)

find_package(rapidcheck REQUIRED)
weft_test(api weft_api rapidcheck)
set(package ${CMAKE_CURRENT_SOURCE_DIR}/package)
add_test(NAME package_install COMMAND ${package}/check.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
add_test(NAME package_misuse COMMAND ${package}/misuse.sh ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
add_test(NAME package_without_mpi
         COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B without_mpi -G ${CMAKE_GENERATOR} -DWEFT_BUILD_TESTS=OFF
                 -DLLVM_DIR=${LLVM_DIR} -DMPI_SKIP_COMPILER_WRAPPER=ON)
set_tests_properties(package_without_mpi PROPERTIES ENVIRONMENT PKG_CONFIG_LIBDIR=/nonexistent
                     PASS_REGULAR_EXPRESSION "Building without MPI.*Generating done")
add_test(NAME package_docs
         COMMAND ${package}/docs.sh ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR} $<TARGET_FILE:weft_library>)

weft_test(text weft_text weft_interp)

weft_test(cli nlohmann_json::nlohmann_json)
add_dependencies(cli_test weft_command)
target_compile_definitions(cli_test PRIVATE WEFT_COMMAND_FOLDER="$<TARGET_FILE_DIR:weft_command>"
                                            WEFT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

# weft_cases(NAME PLACE DEVICE [add_test option...]) checks the cases in a .weft file or folder.
function(weft_cases name place device)
  add_test(NAME ${name} COMMAND weft_command test ${CMAKE_CURRENT_SOURCE_DIR}/${place} --device ${device} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT WEFT_VERIFY=1 TIMEOUT 600)
endfunction()

weft_cases(conformance_interp conformance interp)
weft_cases(conformance_cpu conformance cpu)
weft_cases(conformance_flat conformance/flattening.weft cpu)
set_property(TEST conformance_flat APPEND PROPERTY ENVIRONMENT WEFT_ALWAYS_FLATTEN=1)
weft_cases(placement_examples ../examples/placement cpu)
weft_cases(nas_multigrid large/multigrid.weft cpu)
weft_cases(long_arrays large/long_arrays.weft cpu CONFIGURATIONS Large)

weft_test(ops weft_text weft_compile)

weft_test(compiler weft_text weft_passes weft_compile)
target_compile_definitions(compiler_test PRIVATE WEFT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

weft_test(cluster weft_text weft_passes weft_cluster)
foreach(helper generator harness random_programs rules sample shrink trial)
  target_sources(cluster_test PRIVATE compiler/${helper}.cpp)
endforeach()
target_compile_definitions(cluster_test PRIVATE WEFT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

add_subdirectory(faults)
weft_test(gpu weft_gpu)
weft_test(tuning weft_tuning)

foreach(folder cache endurance)
  weft_test(${folder} weft_api nlohmann_json::nlohmann_json)
  add_dependencies(${folder}_test weft_command stand_in_cuda stand_in_nvrtc)
  target_compile_definitions(${folder}_test PRIVATE WEFT_COMMAND_FOLDER="$<TARGET_FILE_DIR:weft_command>"
                                                    WEFT_STAND_IN_FOLDER="$<TARGET_FILE_DIR:stand_in_cuda>")
endforeach()
set_property(TEST endurance APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-*.Slow*)
# A million calls, 2,000 functions, and the tests that are too slow for every run.
add_test(NAME long_endurance CONFIGURATIONS Large COMMAND endurance_test --gtest_brief=1)
set_tests_properties(long_endurance PROPERTIES ENVIRONMENT WEFT_ENDURANCE_SCALE=20 TIMEOUT 1200)

set(on_oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/if_installed.sh oclgrind --data-races --uniform-writes --check-api)
# Reports leave the exit code alone.
function(fail_on_oclgrind_reports name)
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind - " SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

# oclgrind_test(NAME [option...] COMMAND...)
function(oclgrind_test name)
  add_test(NAME ${name} COMMAND ${on_oclgrind} ${ARGN})
  fail_on_oclgrind_reports(${name})
endfunction()

oclgrind_test(gpu_oclgrind $<TARGET_FILE:gpu_test> --gtest_brief=1 --gtest_filter=*OpenCl)

set_property(TEST compiler APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-DeviceSort.Small*:DeviceMapping.*:*RunOnTheCpuAs*)
add_test(NAME random_minute COMMAND compiler_test --gtest_brief=1 --gtest_filter=*RunOnTheCpuAs*)
set_tests_properties(random_minute PROPERTIES TIMEOUT 1200
                     ENVIRONMENT "WEFT_VERIFY=1;WEFT_RANDOM_SECONDS=60;WEFT_RANDOM_PROGRAMS=1000000")
add_test(NAME tangled_opencl COMMAND compiler_test --gtest_brief=1 --gtest_filter=DeviceMapping.UnevenRows*)
set(sort_test $<TARGET_FILE:compiler_test> --gtest_brief=1)
oclgrind_test(sort_oclgrind ${sort_test} --gtest_filter=DeviceSort.SmallArraysOfSeveral*/opencl)
oclgrind_test(sort_oclgrind_16 --max-wgsize 16 ${sort_test} --gtest_filter=DeviceSort.Small*/opencl)

oclgrind_test(api_oclgrind --global-mem-size 65536 $<TARGET_FILE:api_test> --gtest_brief=1 --gtest_filter=*OnDevice*/opencl)

oclgrind_test(mapping_oclgrind --max-wgsize 16 $<TARGET_FILE:compiler_test> --gtest_brief=1
              --gtest_filter=DeviceMapping.*:*OnADevice*)
set_property(TEST mapping_oclgrind PROPERTY ENVIRONMENT WEFT_VERIFY=1 WEFT_RANDOM_DEVICE=opencl WEFT_RANDOM_PROGRAMS=20)
# oclgrind_cases(NAME [OPTIONS option...] PLACES place... [CONFIGURATIONS Large]) checks the small conformance cases.
function(oclgrind_cases name)
  cmake_parse_arguments(TEST "" CONFIGURATIONS "OPTIONS;PLACES" ${ARGN})
  add_test(NAME ${name} CONFIGURATIONS ${TEST_CONFIGURATIONS}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/small_cases.sh ${on_oclgrind} ${TEST_OPTIONS} $<TARGET_FILE:weft_command>
                   test ${TEST_PLACES} --device opencl)
  fail_on_oclgrind_reports(${name})
endfunction()

set(cramped --max-wgsize 16 --global-mem-size 65536 --local-mem-size 1024)
oclgrind_cases(conformance_oclgrind_16 OPTIONS --max-wgsize 16 PLACES .)
oclgrind_cases(mappings_oclgrind PLACES mappings.weft hull.weft programs.weft)
oclgrind_cases(mappings_oclgrind_cramped OPTIONS ${cramped} PLACES mappings.weft hull.weft programs.weft)
oclgrind_cases(conformance_oclgrind PLACES . CONFIGURATIONS Large)
oclgrind_cases(conformance_oclgrind_cramped OPTIONS ${cramped} PLACES . CONFIGURATIONS Large)
# PoCL takes about a second to build a kernel.
set(on_opencl ${CMAKE_CURRENT_SOURCE_DIR}/cases_on.sh $<TARGET_FILE:weft_command> opencl)
add_test(NAME programs_opencl COMMAND ${on_opencl} ${CMAKE_CURRENT_SOURCE_DIR}/conformance/programs.weft)
add_test(NAME conformance_opencl CONFIGURATIONS Large COMMAND ${on_opencl} ${CMAKE_CURRENT_SOURCE_DIR}/conformance)
set_tests_properties(programs_opencl conformance_opencl PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 7200)
add_test(NAME tiling_oclgrind COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu/tiling_loads.sh $<TARGET_FILE:weft_command>)
set_tests_properties(tiling_oclgrind PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(groups)
add_subdirectory(foreign)
add_subdirectory(cuda)
add_subdirectory(placement)
include(export/Tests.cmake)
add_subdirectory(python)
add_subdirectory(mpi)

if(WEFT_SANITIZE)
  include(Sanitized.cmake)
endif()
