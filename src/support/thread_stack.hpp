#pragma once

#include <cstddef>
#include <span>

namespace weft {

/// The stack that the system gave this thread. Empty if it will not say.
std::span<const std::byte> thread_stack();

}  // namespace weft
