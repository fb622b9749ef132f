# libweft.so, which holds every layer and LLVM, and what `cmake --install` puts in place.

include(CMakePackageConfigHelpers)

# OpenCL drivers and Python packages bring LLVMs of their own, so none of ours may be visible.
set(weft_exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
add_library(weft_library SHARED $<TARGET_OBJECTS:weft_api>)
add_library(weft::weft ALIAS weft_library)
target_link_libraries(weft_library PRIVATE weft_api)
target_link_options(weft_library PRIVATE LINKER:--version-script=${weft_exports} LINKER:--exclude-libs,ALL)
if(NOT WEFT_SANITIZE)  # A sanitizer's runtime comes with the program.
  target_link_options(weft_library PRIVATE LINKER:--no-undefined)
endif()
target_compile_features(weft_library PUBLIC cxx_std_20)
target_include_directories(weft_library PUBLIC
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set_target_properties(weft_library PROPERTIES
                      OUTPUT_NAME weft
                      EXPORT_NAME weft
                      VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LINKER_LANGUAGE CXX
                      LINK_DEPENDS ${weft_exports})

write_basic_package_version_file(${PROJECT_BINARY_DIR}/weftConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS weft_library EXPORT weft LIBRARY DESTINATION lib)
install(TARGETS weft_command RUNTIME DESTINATION bin)
install(DIRECTORY include/weft DESTINATION include)
install(EXPORT weft NAMESPACE weft:: FILE weftTargets.cmake DESTINATION lib/cmake/weft)
install(FILES cmake/weftConfig.cmake ${PROJECT_BINARY_DIR}/weftConfigVersion.cmake DESTINATION lib/cmake/weft)
install(FILES LICENSE DESTINATION share/doc/weft RENAME copyright)
