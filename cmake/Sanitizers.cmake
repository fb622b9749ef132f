# -DWEFT_SANITIZE=address (with UBSan) or thread. docs/testing.md says what each sees.

set(WEFT_SANITIZE "" CACHE STRING "The sanitizer to build with: address or thread")
if(WEFT_SANITIZE STREQUAL address)
  set(weft_sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(WEFT_SANITIZE STREQUAL thread)
  set(weft_sanitizer_flags -fsanitize=thread)
elseif(WEFT_SANITIZE)
  message(FATAL_ERROR "WEFT_SANITIZE is '${WEFT_SANITIZE}', but must be address or thread")
endif()
if(WEFT_SANITIZE)
  add_compile_options(${weft_sanitizer_flags} -g1)
  add_link_options(${weft_sanitizer_flags})
endif()

# Call it once the layers exist.
function(weft_adapt_layers_to_sanitizer)
  # These run for each element of an array.
  foreach(layer support interp)
    target_compile_options(weft_${layer} PRIVATE -O1)
  endforeach()

  # Unoptimised, a file spends most of its time on these.
  foreach(layer ir ops passes nest runtime cpu gpu compile cluster text io cli api)
    target_precompile_headers(weft_${layer} PRIVATE <algorithm> <atomic> <chrono> <functional> <map> <memory> <mutex>
                              <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h>)
  endforeach()

  # stb's arithmetic on damaged pictures overflows, which spoils only their pixels.
  set_property(SOURCE src/io/stb.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined)

  if(WEFT_SANITIZE STREQUAL address)
    target_sources(weft_support PRIVATE src/support/sanitizer/no_return.cpp)
    target_link_options(weft_support INTERFACE LINKER:--wrap=__asan_handle_no_return)
  endif()

  # ThreadSanitizer cannot see how the system's oneTBB hands work over, and would report each hand-over.
  if(WEFT_SANITIZE STREQUAL thread)
    set_property(SOURCE src/runtime/crew_shared.cpp PROPERTY HEADER_FILE_ONLY ON)
    target_sources(weft_runtime PRIVATE src/standalone/without_tbb.cpp)
  endif()
endfunction()
