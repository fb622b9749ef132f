# Defines the targets weft_llvm, for the static libraries that the JIT needs, and weft_sleef.

# LLVM's own package accepts only an exact version, so the range is checked here.
file(GLOB weft_llvm_roots /usr/lib/llvm-19 /usr/lib64/llvm19)
file(GLOB weft_other_llvm_roots /usr/lib/llvm-18 /usr/lib/llvm-2[0-9])
find_package(LLVM REQUIRED CONFIG HINTS ${weft_llvm_roots} ${weft_other_llvm_roots})
if(LLVM_VERSION_MAJOR LESS 18)
  message(FATAL_ERROR "Weft needs LLVM 18 or newer, but ${LLVM_DIR} has ${LLVM_PACKAGE_VERSION}. "
                      "Install llvm-19-dev and configure afresh, or set LLVM_DIR.")
endif()
llvm_map_components_to_libnames(weft_llvm_libraries orcjit passes bitwriter nativecodegen)

add_library(weft_llvm INTERFACE)
target_include_directories(weft_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(weft_llvm INTERFACE ${weft_llvm_libraries} ${CMAKE_DL_LIBS})
# LLVM names libraries that the JIT never calls, such as Z3, and loading them would slow every start.
target_link_options(weft_llvm INTERFACE LINKER:--as-needed LINKER:--gc-sections)

# Only generated code calls SLEEF, so the linker must be told to keep it.
find_library(WEFT_SLEEF sleef REQUIRED)
add_library(weft_sleef INTERFACE)
target_link_libraries(weft_sleef INTERFACE -Wl,--push-state,--no-as-needed,${WEFT_SLEEF},--pop-state)
