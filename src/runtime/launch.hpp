#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "runtime/kernel.hpp"
#include "runtime/threads.hpp"
#include "support/interruption.hpp"

namespace weft::runtime {

/// Receives what kernels trace, from several threads at once.
class Tracer {
 public:
  virtual ~Tracer() = default;
  virtual void trace(std::int64_t message, const std::uint64_t* details) noexcept = 0;
};

struct LaunchSpec {
  KernelCode code = nullptr;
  const std::uint64_t* arguments = nullptr;
  std::uint64_t* results = nullptr;
  std::int64_t result_stride = 0;  ///< Chunk c is given results + c * result_stride.
  std::int64_t count = 0;          ///< The indices are [0, count). With none, one empty chunk still runs.
  std::int64_t chunk_size = std::numeric_limits<std::int64_t>::max();
  bool deep_stack = false;  ///< Whether to run on_deep_stack, with KernelContext::stack_limit set.
  Tracer* tracer = nullptr;

  std::int64_t chunks() const { return count <= chunk_size ? 1 : (count - 1) / chunk_size + 1; }
};

/// One run of one kernel. It frees the storage that the kernel still holds at the end, unless that was taken.
class Launch {
 public:
  explicit Launch(const LaunchSpec& spec) : spec_(spec) { context_.launch = this; }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  /// Before a run of one chunk: makes writable storage the kernel's own, as if it had allocated it.
  Storage* give(StorageRef storage);

  /// Runs the chunks under IeeeFloats, starting them in increasing order. A single chunk runs on the calling thread.
  /// Returns false if one failed; no more are started after that. Throws Interrupted.
  [[nodiscard]] bool run(const Threads& threads);

  /// After a run that failed: the first failure.
  const Failure& failure() const { return context_.failure; }

  /// After a run that succeeded: takes over one reference to storage that the kernel returned. Null gives an empty one.
  StorageRef take(Storage* storage);

  /// What the services of the same names do.
  bool await_turn(std::int64_t chunk) const noexcept;
  void pass_turn(std::int64_t chunk) noexcept { turn_.store(chunk + 1, std::memory_order_release); }
  void trace(std::int64_t message, const std::uint64_t* details) const noexcept;

 private:
  bool run_chunk(KernelContext& context, std::int64_t chunk) const;
  bool run_chunks(KernelContext& context);
  bool run_on_stack(KernelContext& context);
  bool run_alone();
  bool run_in_parallel(const Threads& threads, int workers);

  const Interruption* const interruption_ = &Interruption::current();  ///< First, for generated code.
  const LaunchSpec spec_;
  KernelContext context_;
  std::atomic<bool> failed_{false};
  alignas(64) std::atomic<std::int64_t> next_chunk_{0};
  alignas(64) std::atomic<std::int64_t> turn_{0};
};

}  // namespace weft::runtime
