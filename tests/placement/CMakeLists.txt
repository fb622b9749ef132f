# Placement on simulated machines.

add_library(simulation STATIC simulated_gpu.cpp simulated_machine.cpp ../compiler/harness.cpp)
target_link_libraries(simulation PUBLIC weft_text weft_passes weft_compile)

add_executable(placement_test choices_test.cpp results_test.cpp)
target_compile_options(placement_test PRIVATE -O0)
target_link_libraries(placement_test PRIVATE simulation GTest::gmock GTest::gtest_main)
add_test(NAME placement_choices COMMAND placement_test --gtest_brief=1 --gtest_filter=-Results.*)
add_test(NAME placement_results COMMAND placement_test --gtest_brief=1 --gtest_filter=Results.*)
set_tests_properties(placement_choices placement_results
                     PROPERTIES ENVIRONMENT WEFT_VERIFY=1 SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]" TIMEOUT 600)

add_executable(placement_figures EXCLUDE_FROM_ALL figures.cpp)
target_link_libraries(placement_figures PRIVATE simulation)
