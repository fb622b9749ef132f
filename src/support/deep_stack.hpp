#pragma once

#include <functional>

namespace weft {

/// Runs `work` on this thread, but on a stack of 512 MB, whose pages exist only once touched. For code whose depth of
/// recursion follows the user's program. Exceptions pass through. A nested call stays on the same stack.
void on_deep_stack(const std::function<void()>& work);

/// The address below which recursion must stop, which leaves room to report the error. Null outside on_deep_stack.
const void* deep_stack_limit();

/// Whether the caller has passed deep_stack_limit().
bool deep_stack_is_full();

/// The same, but outside on_deep_stack, whether the thread's own stack is nearly used up.
bool stack_is_full();

}  // namespace weft
