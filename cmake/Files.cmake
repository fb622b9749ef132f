# The layer that reads and writes data files. It needs only headers of libzip, which it loads at its first use, and of
# stb, whose code is in them.

find_path(WEFT_ZIP_HEADERS zip.h REQUIRED)
find_path(WEFT_STB_HEADERS stb_image.h PATH_SUFFIXES stb REQUIRED)

weft_layer(io USES runtime text PRIVATE_LINKS ZLIB::ZLIB)
target_include_directories(weft_io SYSTEM PRIVATE ${WEFT_ZIP_HEADERS} ${WEFT_STB_HEADERS})

# These touch every byte of a file.
set(weft_hot_readers convert csv csv_rows image matrix_entries matrix_market npy numbers stb)
list(TRANSFORM weft_hot_readers REPLACE ".+" "src/io/\\0.cpp")
set_source_files_properties(${weft_hot_readers} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set_source_files_properties(src/io/text_file.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
