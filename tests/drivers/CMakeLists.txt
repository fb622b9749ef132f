add_executable(drivers_test contract_test.cpp cuda_host_test.cpp main.cpp toolkit_test.cpp)
target_compile_options(drivers_test PRIVATE -O0)
target_link_libraries(drivers_test PRIVATE weft_drivers GTest::gmock GTest::gtest)
add_dependencies(drivers_test stand_in_cuda stand_in_nvrtc)

find_path(WEFT_CUDA_HEADERS nvrtc.h PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
if(WEFT_CUDA_HEADERS AND EXISTS ${WEFT_CUDA_HEADERS}/cuda.h)
  set_source_files_properties(toolkit_test.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_HAS_CUDA_HEADERS
                                                          INCLUDE_DIRECTORIES ${WEFT_CUDA_HEADERS})
endif()

# driver_test(NAME FILTER [command...]) runs some of the tests, and counts as skipped if they all are.
function(driver_test name filter)
  add_test(NAME ${name} COMMAND ${ARGN} $<TARGET_FILE:drivers_test> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

driver_test(drivers_opencl OpenCl*)
driver_test(drivers_cuda Cuda/*)
driver_test(drivers_cuda_stand_in Cuda/*:StandIn* env LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand_in_cuda>)
driver_test(drivers_cuda_headers Toolkit.*)
driver_test(drivers_nvrtc RealNvrtc.*)

# Oclgrind rightly reports misuse, and takes a second for each megabyte that is copied.
driver_test(drivers_oclgrind OpenCl/*-*Misuse*:*LongCopies*
            ${PROJECT_SOURCE_DIR}/tests/if_installed.sh oclgrind --check-api --data-races --global-mem-size 4000000)
set_tests_properties(drivers_oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind - ")
