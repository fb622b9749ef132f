# Exported libraries, used from C, from C++ and through ctypes.

set(here ${CMAKE_CURRENT_LIST_DIR})
set(weft $<TARGET_FILE:weft_command>)
# The real NVRTC is slow, and nothing here could run its PTX.
set(no_nvrtc WEFT_NVRTC_LIBRARY=${here}/absent.so)
set(stand_in LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/cuda/lib)

weft_test(export weft_library weft_image ${CMAKE_DL_LIBS})
add_dependencies(export_test weft_command)
target_compile_definitions(export_test PRIVATE WEFT_COMMAND_FOLDER="$<TARGET_FILE_DIR:weft_command>")
set_property(TEST export APPEND PROPERTY ENVIRONMENT ${no_nvrtc})

# export_step(NAME ENVIRONMENT STEP word...)
function(export_step name environment step)
  add_test(NAME export_${name} COMMAND ${here}/steps.sh ${step} ${CMAKE_CURRENT_BINARY_DIR}/exported ${ARGN})
  set_tests_properties(export_${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
  if(step STREQUAL make)
    set_tests_properties(export_${name} PROPERTIES FIXTURES_SETUP exported)
  else()
    set_tests_properties(export_${name} PROPERTIES FIXTURES_REQUIRED exported)
  endif()
endfunction()

export_step(make "${stand_in};WEFT_VERIFY=1" make ${weft})
export_step(contents "" contents)
export_step(baseline "" variant baseline sse2)
export_step(avx2 "" variant avx2 avx2)
export_step(avx512 "" variant avx512 avx512vl)
export_step(cuda "${stand_in};WEFT_CACHE_SIZE=0" on cuda ${weft})
export_step(cuda_ptx "${stand_in};WEFT_CACHE_SIZE=0" without_nvrtc)
export_step(opencl "" on opencl ${weft})

set(conformance ${CMAKE_CURRENT_SOURCE_DIR}/conformance)
if(WEFT_NUMPY_PYTHON)
  set(cases ${WEFT_NUMPY_PYTHON} ${here}/cases.py ${weft})
  add_test(NAME export_cases COMMAND ${cases} ${conformance}/errors.weft)
  add_test(NAME export_conformance CONFIGURATIONS Large COMMAND ${cases} ${conformance})
  set_tests_properties(export_cases export_conformance PROPERTIES ENVIRONMENT ${no_nvrtc} TIMEOUT 7200)
endif()

weft_cases(math_baseline conformance/math.weft cpu)
weft_cases(conformance_baseline conformance cpu CONFIGURATIONS Large)
set_property(TEST math_baseline conformance_baseline APPEND PROPERTY ENVIRONMENT WEFT_CPU_VARIANT=baseline)
