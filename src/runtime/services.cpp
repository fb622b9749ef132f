#include "runtime/services.hpp"

#include "runtime/large_blocks.hpp"
#include "runtime/launch.hpp"
#include "runtime/sort.hpp"
#include "runtime/storage_list.hpp"

namespace weft::runtime::services {
namespace {

/// The pool weighs only large blocks against the machine's memory. Endless recursion could use it all up in small ones.
constexpr std::int64_t kMostSmallBytes = std::int64_t{1} << 30;

std::int64_t small_bytes_in(const Storage* storage) {
  return storage->capacity <= kLargestSmall ? static_cast<std::int64_t>(storage->capacity) : 0;
}

/// Without a locked instruction, since only this thread counts.
std::int64_t add_references(Storage* storage, std::int64_t change) {
  const std::int64_t references = storage->references.load(std::memory_order_relaxed) + change;
  storage->references.store(references, std::memory_order_relaxed);
  return references;
}

}  // namespace

Storage* allocate(KernelContext* context, std::int64_t bytes) noexcept {
  if (bytes < 0 || context->small_bytes > kMostSmallBytes) return nullptr;
  Storage* const storage = try_allocate(static_cast<std::size_t>(bytes)).release();
  if (storage == nullptr) return nullptr;
  link_first(context->allocations, storage);
  context->small_bytes += small_bytes_in(storage);
  return storage;
}

void retain(Storage* storage) noexcept {
  if (storage != nullptr) add_references(storage, 1);
}

void release(KernelContext* context, Storage* storage) noexcept {
  if (storage == nullptr || add_references(storage, -1) > 0) return;
  unlink(context->allocations, storage);
  context->small_bytes -= small_bytes_in(storage);
  recycle(storage);
}

bool await_turn(KernelContext* context, std::int64_t chunk) noexcept { return context->launch->await_turn(chunk); }

void pass_turn(KernelContext* context, std::int64_t chunk) noexcept { context->launch->pass_turn(chunk); }

void trace(KernelContext* context, std::int64_t message, const std::uint64_t* details) noexcept {
  context->launch->trace(message, details);
}

bool sort_values(std::int64_t type, const void* in, void* out, std::int64_t count) noexcept {
  return runtime::sort_values(static_cast<ScalarType>(type), in, out, count, Threads(1));
}

bool sort_order(std::int64_t type, const void* in, std::int64_t* out, std::int64_t count) noexcept {
  return runtime::sort_order(static_cast<ScalarType>(type), in, out, count, Threads(1));
}

void* address_of(std::string_view name) {
  static const std::pair<std::string_view, void*> kSymbols[] = {
      {"weft_allocate", reinterpret_cast<void*>(&allocate)},
      {"weft_retain", reinterpret_cast<void*>(&retain)},
      {"weft_release", reinterpret_cast<void*>(&release)},
      {"weft_await_turn", reinterpret_cast<void*>(&await_turn)},
      {"weft_pass_turn", reinterpret_cast<void*>(&pass_turn)},
      {"weft_trace", reinterpret_cast<void*>(&trace)},
      {"weft_sort_values", reinterpret_cast<void*>(&sort_values)},
      {"weft_sort_order", reinterpret_cast<void*>(&sort_order)},
  };
  for (const auto& [symbol, address] : kSymbols) {
    if (symbol == name) return address;
  }
  return nullptr;
}

}  // namespace weft::runtime::services
