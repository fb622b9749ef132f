# A user's project, built against an installed Weft by check.sh.
cmake_minimum_required(VERSION 3.22)
project(first_contact CXX)

find_package(weft 0.1 REQUIRED)

add_executable(first_contact first_contact.cpp)
target_link_libraries(first_contact PRIVATE weft::weft)
