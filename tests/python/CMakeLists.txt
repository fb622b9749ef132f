if(NOT TARGET weft_python)
  return()
endif()

get_directory_property(python DIRECTORY ${PROJECT_SOURCE_DIR}/python DEFINITION Python_EXECUTABLE)
set(pytest ${python} -B -m pytest -q -p no:cacheprovider)
set(on_stand_in ${CMAKE_CURRENT_SOURCE_DIR}/test_cuda_exchange.py)
add_test(NAME python COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR} --ignore ${on_stand_in})
add_test(NAME python_cuda
         COMMAND ${PROJECT_SOURCE_DIR}/tests/cuda/on_stand_in.sh $<TARGET_FILE_DIR:stand_in_cuda>
                 ${CMAKE_CURRENT_BINARY_DIR}/kernels ${pytest} ${on_stand_in})
set_tests_properties(python python_cuda PROPERTIES ENVIRONMENT "WEFT_VERIFY=1;PYTHONPATH=${PROJECT_BINARY_DIR}/python"
                                                   TIMEOUT 600)
