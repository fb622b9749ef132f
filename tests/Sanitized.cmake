# What ./dev sanitize runs. docs/testing.md says what is left out, and why.

add_custom_target(sanitized_tests)
set(sanitizer_options
    ASAN_OPTIONS=allocator_may_return_null=1:quarantine_size_mb=32:malloc_context_size=12 UBSAN_OPTIONS=print_stacktrace=1
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_LIST_DIR}/known_leaks.txt:print_suppressions=0
    TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1:die_after_fork=0:suppressions=${CMAKE_CURRENT_LIST_DIR}/known_races.txt)

# sanitized_test(NAME TARGET [ARGUMENTS word...] [ENVIRONMENT setting...])
function(sanitized_test name target)
  cmake_parse_arguments(TEST "" "" "ARGUMENTS;ENVIRONMENT" ${ARGN})
  add_dependencies(sanitized_tests ${target})
  add_test(NAME ${WEFT_SANITIZE}_${name} COMMAND ${target} ${TEST_ARGUMENTS})
  set_tests_properties(${WEFT_SANITIZE}_${name} PROPERTIES LABELS sanitized SKIP_RETURN_CODE 77 TIMEOUT 1800
                                                           ENVIRONMENT "${sanitizer_options};${TEST_ENVIRONMENT}")
endfunction()

# sanitized_program(FOLDER FILTER [setting...])
function(sanitized_program folder filter)
  sanitized_test(${folder} ${folder}_test ARGUMENTS --gtest_brief=1 --gtest_filter=${filter} ENVIRONMENT ${ARGN})
endfunction()

# Not the rejected programs, of which one nests 5,000 deep and takes many minutes.
file(GLOB cases CONFIGURE_DEPENDS conformance/*.weft conformance/nesting/*.weft)
if(WEFT_SANITIZE STREQUAL thread)
  # Others recurse deeper than it can follow.
  set(cases algorithms collectives errors hull mappings programs)
  list(TRANSFORM cases REPLACE ".+" "${CMAKE_CURRENT_LIST_DIR}/conformance/\\0.weft")
endif()
sanitized_test(conformance weft_command ARGUMENTS test ${cases} --device cpu --threads 3)
sanitized_program(runtime *)
sanitized_program(api -Tuning.*:Drivers/*:Programs/*)
sanitized_program(cluster * WEFT_RANDOM_PROGRAMS=20)
sanitized_program(placement *)
sanitized_program(cache -*Cuda*)
if(WEFT_SANITIZE STREQUAL thread)
  sanitized_program(endurance Load.Sixteen*)
  return()
endif()

sanitized_program(cli -Pages/Docs.*)
sanitized_program(compiler -Device*:Accesses*:*Guards* WEFT_RANDOM_PROGRAMS=20)
sanitized_program(endurance Load.Sixteen*:Locale.*)
foreach(folder math io interp text ops gpu tuning faults groups foreign)
  sanitized_program(${folder} *)
endforeach()
