#pragma once

#include <cstdint>
#include <string>

/// What the environment says of the user's cache.
namespace weft::runtime {

/// The folder of this name in WEFT_CACHE_DIR, or else in $XDG_CACHE_HOME/weft or ~/.cache/weft. Empty if none is set.
std::string cache_folder(const char* name);

/// The most bytes that kernels may take there. Throws Error if WEFT_CACHE_SIZE is no size.
std::int64_t cache_limit();

}  // namespace weft::runtime
