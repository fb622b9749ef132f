# weft_layer(NAME [USES layer...] [LINKS target...] [PRIVATE_LINKS target...])
#
# Makes src/NAME the static library weft_NAME. A layer's headers are reachable only through a link of their own in the
# build tree, so including a header of a layer that is not in USES fails the build.
function(weft_layer name)
  cmake_parse_arguments(LAYER "" "" "USES;LINKS;PRIVATE_LINKS" ${ARGN})
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${folder} ${include_root}/${name} SYMBOLIC)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM LAYER_USES PREPEND weft_)

  add_library(weft_${name} STATIC ${sources})
  target_include_directories(weft_${name} PUBLIC ${include_root} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(weft_${name} PUBLIC ${LAYER_USES} ${LAYER_LINKS} PRIVATE ${LAYER_PRIVATE_LINKS})
endfunction()
