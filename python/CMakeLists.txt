# The Python package. In the build tree it is PYTHONPATH=build/python, with links to the sources.

if(SKBUILD)
  set(weft_python_is REQUIRED)
else()
  set(weft_python_is QUIET)
  if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_BINARY_DIR}/venv/bin/python)  # Where ./dev puts nanobind.
    set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python CACHE FILEPATH "The Python to build the package for")
  endif()
endif()
find_package(Python 3.10 ${weft_python_is} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3.1 ${weft_python_is} CONFIG)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "The Python package is left out: it needs Python 3.10 with its headers, and nanobind 3.1")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/weft)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(weft_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN weft ${sources})
target_link_libraries(weft_python PRIVATE weft_ops weft_text weft_compile weft_tuning weft_cli)
target_compile_definitions(weft_python PRIVATE WEFT_VERSION="${PROJECT_VERSION}" $<$<CONFIG:Release>:NDEBUG>)
# Every call passes through these.
set_source_files_properties(src/arguments.cpp src/array.cpp src/brevity.cpp src/dispatcher.cpp src/gil.cpp src/numpy.cpp
                            src/specialisation.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# Numba and OpenCL drivers bring LLVMs of their own, so only the module's entry point is visible.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(weft_python PRIVATE LINKER:--version-script=${exports} LINKER:--exclude-libs,ALL)
set_target_properties(weft_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} LINK_DEPENDS ${exports})

if(SKBUILD)
  include(Wheel.cmake)
endif()

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft weft/*.py weft/*.pyi weft/py.typed)
foreach(name IN LISTS files)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${name} ${package}/${name} SYMBOLIC)
endforeach()
