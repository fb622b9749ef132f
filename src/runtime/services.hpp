#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/kernel.hpp"

/// What generated code calls. The symbol of each function is its name after "weft_". Integers are all 64 bits wide, and
/// a bool result is an i1.
namespace weft::runtime::services {

/// Uninitialised storage with one reference, listed in context->allocations. Null if memory is short or bytes < 0.
Storage* allocate(KernelContext* context, std::int64_t bytes) noexcept;
/// These two are for storage in context->allocations, which no other thread counts references to. Both accept null.
void retain(Storage* storage) noexcept;
void release(KernelContext* context, Storage* storage) noexcept;

/// Waits until chunk - 1 has passed its turn, and makes what it wrote before that visible. Chunk 0 never waits.
/// False if another chunk failed: the kernel then returns false and leaves its Failure as it is.
bool await_turn(KernelContext* context, std::int64_t chunk) noexcept;
/// In a kernel that takes turns, every chunk awaits its turn and then passes it, once.
void pass_turn(KernelContext* context, std::int64_t chunk) noexcept;

void trace(KernelContext* context, std::int64_t message, const std::uint64_t* details) noexcept;

/// As in sort.hpp, on the calling thread. `type` is a ScalarType.
bool sort_values(std::int64_t type, const void* in, void* out, std::int64_t count) noexcept;
bool sort_order(std::int64_t type, const void* in, std::int64_t* out, std::int64_t count) noexcept;

/// One of the above, by the name under which generated code calls it. Null for any other name.
void* address_of(std::string_view name);

}  // namespace weft::runtime::services
