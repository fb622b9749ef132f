# The runtime of exported libraries, as one relocatable object, and the layer that embeds it and links it with programs.

weft_layer(standalone USES image)
target_compile_options(weft_standalone PRIVATE $<$<CONFIG:Release>:-O2>)

# With the C++ library and zlib inside, neither the exporting machine nor the running one needs them.
check_linker_flag(CXX -static-libstdc++ WEFT_HAS_STATIC_CXX_LIBRARY)
set(weft_export_libraries "-lm -ldl -pthread")
if(WEFT_HAS_STATIC_CXX_LIBRARY)
  set(weft_system_archives -lstdc++ -lgcc_eh -lgcc)
else()
  string(APPEND weft_export_libraries " -lstdc++")
endif()
find_library(WEFT_STATIC_ZLIB libz.a)
if(WEFT_STATIC_ZLIB)
  list(PREPEND weft_system_archives ${WEFT_STATIC_ZLIB})
else()
  string(APPEND weft_export_libraries " -lz")
endif()

set(weft_runtime_object ${PROJECT_BINARY_DIR}/standalone.o)
set(weft_runtime_layers weft_image weft_runtime weft_drivers weft_support)
list(TRANSFORM weft_runtime_layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE weft_runtime_archives)
add_custom_command(OUTPUT ${weft_runtime_object}
                   COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib $<$<BOOL:${WEFT_HAS_LLD}>:-fuse-ld=lld> -Wl,-S,-Bstatic
                           -o ${weft_runtime_object} $<TARGET_OBJECTS:weft_standalone> ${weft_runtime_archives}
                           ${weft_system_archives}
                   DEPENDS weft_standalone ${weft_runtime_layers}
                   COMMAND_EXPAND_LISTS VERBATIM)

weft_layer(exporter USES text image PRIVATE_LINKS weft_compile weft_io weft_passes weft_cpu weft_gpu)
set_property(SOURCE src/exporter/runtime_object.cpp PROPERTY OBJECT_DEPENDS ${weft_runtime_object})
set_property(SOURCE src/exporter/runtime_object.cpp PROPERTY COMPILE_DEFINITIONS WEFT_RUNTIME_OBJECT="${weft_runtime_object}")
set_property(SOURCE src/exporter/link.cpp PROPERTY COMPILE_DEFINITIONS WEFT_EXPORT_LIBRARIES="${weft_export_libraries}")
set_property(SOURCE src/exporter/header.cpp PROPERTY COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
