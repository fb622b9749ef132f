if(NOT TARGET weft_python)
  return()
endif()

get_directory_property(python DIRECTORY ${PROJECT_SOURCE_DIR}/python DEFINITION Python_EXECUTABLE)
add_test(NAME python COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES ENVIRONMENT "WEFT_VERIFY=1;PYTHONPATH=${PROJECT_BINARY_DIR}/python" TIMEOUT 600)
