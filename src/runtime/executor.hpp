#pragma once

#include <atomic>
#include <span>

#include "runtime/datum.hpp"
#include "runtime/kernel.hpp"
#include "runtime/plan.hpp"
#include "runtime/threads.hpp"

namespace weft::runtime {

/// What a kernel has done, over all runs so far.
struct Usage {
  std::atomic<std::int64_t> launches{0};
  std::atomic<double> seconds{0};
};

/// Runs a plan. Any number of threads may use one executor at once.
class Executor {
 public:
  Executor(Plan plan, KernelProvider& provider, Threads threads, bool timed)
      : plan_(std::move(plan)), provider_(provider), threads_(threads), timed_(timed), usage_(plan_.kernels.size()) {}

  /// Throws Error if the program fails, having freed all that the run allocated.
  void run(std::span<const Datum> arguments, std::span<Datum> results) const;

  /// By kernel. Seconds are counted only if the executor is timed.
  const std::vector<Usage>& usage() const { return usage_; }

 private:
  class Run;

  Plan plan_;
  KernelProvider& provider_;
  Threads threads_;
  bool timed_;
  mutable std::vector<Usage> usage_;
};

}  // namespace weft::runtime
