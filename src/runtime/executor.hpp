#pragma once

#include <atomic>
#include <span>

#include "runtime/datum.hpp"
#include "runtime/kernel.hpp"
#include "runtime/plan.hpp"
#include "runtime/threads.hpp"

namespace weft::runtime {

/// Runs a plan. Any number of threads may use one executor at once.
class Executor {
 public:
  Executor(Plan plan, KernelProvider& provider, Threads threads)
      : plan_(std::move(plan)), provider_(provider), threads_(threads) {}

  /// Throws Error if the program fails, having freed all that the run allocated.
  void run(std::span<const Datum> arguments, std::span<Datum> results) const;

  /// Over all runs so far.
  std::int64_t launches() const { return launches_.load(std::memory_order_relaxed); }

 private:
  class Run;

  Plan plan_;
  KernelProvider& provider_;
  Threads threads_;
  mutable std::atomic<std::int64_t> launches_{0};
};

}  // namespace weft::runtime
