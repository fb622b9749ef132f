# What the wheel holds besides the Python files.

find_program(WEFT_PATCHELF patchelf REQUIRED)
# A file of each project whose code is compiled into the module.
set(compiled_in
    LLVM=${LLVM_DIR}/LLVMConfig.cmake CLI11=${CLI11_CONFIG} Eigen=${Eigen3_CONFIG} nlohmann-json=${nlohmann_json_CONFIG}
    stb=${WEFT_STB_HEADERS}/stb_image.h xxHash=${WEFT_XXHASH_HEADERS}/xxhash.h zlib=${ZLIB_INCLUDE_DIR}/zlib.h)

install(TARGETS weft_python LIBRARY DESTINATION weft COMPONENT wheel)
install(CODE "set(module $<TARGET_FILE_NAME:weft_python>)
              set(patchelf [[${WEFT_PATCHELF}]])
              set(compiled_in [[${compiled_in}]])" COMPONENT wheel)
install(SCRIPT bundle.cmake COMPONENT wheel)

file(GLOB nanobind_licence ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} DESTINATION weft/licences RENAME nanobind.txt COMPONENT wheel)
