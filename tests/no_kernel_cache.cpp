// Part of every test program, so that none fills or reads the user's kernel cache.

#include <cstdlib>

namespace {

[[maybe_unused]] const int kSwitchedOff = setenv("WEFT_CACHE_SIZE", "0", 1);

}  // namespace
