cmake_minimum_required(VERSION 3.22)
project(weft VERSION 0.1.0 DESCRIPTION "A data-parallel array language and its compiler" LANGUAGES C CXX)

option(WEFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(SKBUILD)
  include(python/Requirements.cmake)
endif()
include(cmake/Toolchain.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Layers.cmake)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

weft_layer(support LINKS fmt::fmt Threads::Threads)
find_path(WEFT_XXHASH_HEADERS xxhash.h REQUIRED)
target_include_directories(weft_support SYSTEM PRIVATE ${WEFT_XXHASH_HEADERS})
set_source_files_properties(src/support/digest.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
weft_layer(ir USES support)
weft_layer(ops USES ir)
weft_layer(interp USES ir)
target_compile_options(weft_interp PRIVATE $<$<CONFIG:Release>:-O2>)

find_package(TBB REQUIRED)
find_package(nlohmann_json REQUIRED)
weft_layer(drivers USES support LINKS ${CMAKE_DL_LIBS})
weft_layer(runtime USES support drivers PRIVATE_LINKS TBB::tbb nlohmann_json::nlohmann_json)
target_compile_options(weft_runtime PRIVATE $<$<CONFIG:Release>:-O2>)
set_source_files_properties(src/runtime/sort.cpp src/runtime/radix_sort.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(src/runtime/profile.cpp src/runtime/profile_format.cpp src/runtime/cache_settings.cpp
                            src/runtime/disk_cache.cpp src/runtime/private_folder.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

find_package(ZLIB REQUIRED)
weft_layer(image USES runtime PRIVATE_LINKS ZLIB::ZLIB)

include(cmake/Llvm.cmake)
weft_layer(passes USES ir)
weft_layer(nest USES ir)
weft_layer(cpu USES nest runtime LINKS weft_llvm PRIVATE_LINKS weft_sleef)
weft_layer(gpu USES nest runtime)
weft_layer(compile USES ir runtime PRIVATE_LINKS weft_image weft_passes weft_interp weft_nest weft_cpu weft_gpu)

weft_layer(cluster USES ops compile PRIVATE_LINKS weft_passes)

weft_layer(text USES ops runtime)

include(cmake/Files.cmake)
include(cmake/Export.cmake)

find_package(Eigen3 REQUIRED NO_MODULE)
weft_layer(tuning USES text compile io PRIVATE_LINKS weft_passes Eigen3::Eigen)

find_package(CLI11 REQUIRED)
weft_layer(cli USES text compile cluster io tuning exporter PRIVATE_LINKS CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(weft_cli PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
add_executable(weft_command src/cli/main/main.cpp)
target_link_libraries(weft_command PRIVATE weft_cli)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)

weft_layer(api USES ops text compile cluster io tuning exporter)
set_source_files_properties(src/api/cache.cpp src/api/data.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
if(WEFT_SANITIZE)
  weft_adapt_layers_to_sanitizer()
endif()
include(cmake/Package.cmake)
include(cmake/Mpi.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
endif()
add_subdirectory(python)
if(NOT SKBUILD)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
