# A failure at each allocation and each device call of a run.

add_executable(faults_test faults_test.cpp failing_new.cpp)
target_compile_options(faults_test PRIVATE -O0)
target_link_libraries(faults_test PRIVATE simulation GTest::gmock GTest::gtest_main)
add_test(NAME faults_host COMMAND faults_test --gtest_brief=1 --gtest_filter=*OnTheHost*)
add_test(NAME faults_device COMMAND faults_test --gtest_brief=1 --gtest_filter=*OnADevice*)
set_tests_properties(faults_host faults_device PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]" TIMEOUT 600)
