#include "runtime/launch.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

#include "runtime/backoff.hpp"
#include "runtime/float_environment.hpp"
#include "runtime/storage_list.hpp"
#include "support/deep_stack.hpp"
#include "support/thread_stack.hpp"

namespace weft::runtime {
namespace {

/// A kernel keeps up to about 100 KB of scratch on the stack, which a thread of the host program may not have.
bool stack_is_short() {
  constexpr std::uintptr_t kAmpleBytes = std::uintptr_t{160} << 10;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return here - reinterpret_cast<std::uintptr_t>(thread_stack().data()) < kAmpleBytes;
}

}  // namespace

Launch::~Launch() {
  while (Storage* const storage = unlink_first(context_.allocations)) recycle(storage);
}

Storage* Launch::give(StorageRef storage) {
  link_first(context_.allocations, storage.release());
  return context_.allocations;
}

StorageRef Launch::take(Storage* storage) {
  if (storage != nullptr) unlink(context_.allocations, storage);
  return StorageRef(storage);
}

bool Launch::run(const Threads& threads) {
  const auto workers = static_cast<int>(std::min<std::int64_t>(threads.count(), spec_.chunks()));
  const bool succeeded = workers > 1 ? run_in_parallel(threads, workers) : run_alone();
  if (!succeeded) interruption_->throw_if_requested();
  return succeeded;
}

bool Launch::run_alone() {
  const IeeeFloats floats;
  if (spec_.count <= spec_.chunk_size && !spec_.deep_stack && !stack_is_short()) return run_chunk(context_, 0);
  return run_on_stack(context_);
}

bool Launch::run_in_parallel(const Threads& threads, int workers) {
  std::mutex mutex;
  threads.run_workers(workers, [&](int) {
    KernelContext context;
    context.launch = this;
    if (run_on_stack(context) && context.allocations == nullptr) return;
    const std::lock_guard lock(mutex);
    if (context_.failure.message == Failure::kNone) context_.failure = context.failure;
    while (Storage* const storage = unlink_first(context.allocations)) link_first(context_.allocations, storage);
  });
  return !failed_.load(std::memory_order_relaxed);
}

bool Launch::run_on_stack(KernelContext& context) {
  if (!spec_.deep_stack && !stack_is_short()) return run_chunks(context);
  bool succeeded = false;
  on_deep_stack([&] {
    // Room for a million calls or so. More would only make endless recursion slow to report.
    constexpr std::uintptr_t kRecursionBytes = std::uintptr_t{128} << 20;
    const std::uintptr_t here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    context.stack_limit = std::max(deep_stack_limit(), std::bit_cast<const void*>(here - kRecursionBytes));
    succeeded = run_chunks(context);
  });
  return succeeded;
}

bool Launch::run_chunks(KernelContext& context) {
  const std::int64_t chunks = spec_.chunks();
  while (!failed_.load(std::memory_order_relaxed)) {
    const std::int64_t chunk = next_chunk_.fetch_add(1, std::memory_order_relaxed);
    if (chunk >= chunks) return true;
    if (interruption_->is_requested() || !run_chunk(context, chunk)) failed_.store(true, std::memory_order_relaxed);
  }
  return false;
}

bool Launch::run_chunk(KernelContext& context, std::int64_t chunk) const {
  const std::int64_t begin = chunk * spec_.chunk_size;
  const std::int64_t length = std::clamp<std::int64_t>(spec_.count - begin, 0, spec_.chunk_size);
  return spec_.code(&context, spec_.arguments, spec_.results + chunk * spec_.result_stride, begin, begin + length,
                    chunk);
}

bool Launch::await_turn(std::int64_t chunk) const noexcept {
  for (Backoff backoff; turn_.load(std::memory_order_acquire) < chunk; backoff.wait()) {
    if (failed_.load(std::memory_order_relaxed)) return false;
  }
  return true;
}

void Launch::trace(std::int64_t message, const std::uint64_t* details) const noexcept {
  if (spec_.tracer != nullptr) spec_.tracer->trace(message, details);
}

}  // namespace weft::runtime
