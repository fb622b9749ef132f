# Tests through a real mpirun.

if(NOT TARGET weft::mpi)
  add_test(NAME mpi COMMAND sh -c "echo 'Weft was built without MPI'; exit 77")
  set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# mpi_test(NAME PROCESSES COMMAND... [CONFIGURATIONS Large])
function(mpi_test name processes)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_processes.sh ${processes} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT WEFT_VERIFY=1 SKIP_RETURN_CODE 77 TIMEOUT 1800)
endfunction()

add_executable(mpi_api_test api_test.cpp)
target_compile_options(mpi_api_test PRIVATE -O0)
target_compile_definitions(mpi_api_test PRIVATE WEFT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(mpi_api_test PRIVATE weft::mpi GTest::gmock)
set(api $<TARGET_FILE:mpi_api_test> --gtest_brief=1)
mpi_test(mpi_api 3 ${api} multiple --gtest_filter=Mpi.*:MpiWithThreads.*)
mpi_test(mpi_api_plain_init 2 ${api} single --gtest_filter=Mpi.*Fail*:MpiWithoutThreads.*)
mpi_test(mpi_api_over_2gb 2 ${api} none --gtest_filter=MpiLarge.* CONFIGURATIONS Large)

mpi_test(mpi_example 3 $<TARGET_FILE:heat_mpi>)
set_tests_properties(mpi_example PROPERTIES PASS_REGULAR_EXPRESSION "^heat 1000.000, hottest 0.0798")

set(conformance ${PROJECT_SOURCE_DIR}/tests/conformance)
set(split_all $<TARGET_FILE:weft_command> test --distribute --split-from 0)
mpi_test(mpi_programs 3 ${split_all} ${conformance}/programs.weft ${PROJECT_SOURCE_DIR}/examples/heat.weft)
foreach(processes 1 2 3)
  mpi_test(mpi_conformance_${processes} ${processes} ${split_all} ${conformance} CONFIGURATIONS Large)
endforeach()

if(WEFT_NUMPY_PYTHON)
  foreach(subject files failures programs)
    add_test(NAME mpi_command_${subject} COMMAND ${WEFT_NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
    set_tests_properties(mpi_command_${subject} PROPERTIES ENVIRONMENT WEFT=$<TARGET_FILE:weft_command>
                                                           SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endif()
