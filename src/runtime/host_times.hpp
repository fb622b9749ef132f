#pragma once

#include "runtime/correction.hpp"
#include "runtime/machine.hpp"
#include "runtime/threads.hpp"

namespace weft::runtime {

struct HostSeconds {
  double one_thread = 0;
  double all_threads = 0;

  double best() const { return std::min(one_thread, all_threads); }
};

/// Whether a Launch or Sort is large enough to be shared among threads. No other needs a decision.
inline bool is_shareable(const Instruction& step, Frame& frame) {
  constexpr std::int64_t kLongSort = 1 << 12;
  if (step.opcode != Opcode::Launch) return frame.integer(step.operands[3]) > kLongSort;
  return frame.integer(step.operands[0]) > frame.integer(step.operands[1]);
}

/// Follows the shareable launches of one run. Forked calls may add to it at once.
class Watch {
 public:
  explicit Watch(double first_limit) : limit(first_limit) {}
  virtual ~Watch() = default;

  /// Comes before a launch that would take `seconds` to `soon`, past the limit. It may throw, to end the run.
  virtual void review(double soon) = 0;

  std::atomic<double> limit;
  std::atomic<double> seconds{0};
  std::atomic<double> modelled_seconds{0};  ///< What the model, uncorrected, says of those.
  std::atomic<std::int64_t> launches{0};
};

/// How long a plan's kernels take on the host, and so whether one thread or all should run each. The chunks are the
/// same either way, and so are the bits. Any number of threads may use it.
class HostTimes {
 public:
  /// What was decided for one launch.
  struct Pick {
    Threads threads{1};
    Correction* correction = nullptr;
    double modelled_seconds = 0;
    std::uint32_t run = 0;
  };

  HostTimes(const Plan& plan, Machine& machine, Threads threads)
      : plan_(plan), machine_(machine), threads_(threads), kernels_(plan.kernels.size()) {}

  Machine& machine() const { return machine_; }
  int threads() const { return threads_.count(); }
  HostSeconds predict(const Instruction& step, Frame& frame);
  /// Of the kernel's latest `pick`.
  HostSeconds latest(int kernel);
  bool was_shared(int kernel) const { return kernels_[kernel].was_shared; }

  Pick pick(const Instruction& step, Frame& frame, Watch* watch);
  /// Calls `work`, which runs the launch as was picked, and learns from its time.
  void run(const Pick& pick, const Instruction& step, Frame& frame, Watch* watch, const std::function<void()>& work);

  /// Counts the surprises so far.
  int revision() const { return revision_.load(std::memory_order_relaxed); }
  /// Sets the correction for kernels that have none of their own.
  void expect(double factor);

 private:
  struct Corrections {
    Correction one_thread;
    Correction all_threads;
    std::atomic<std::uint32_t> launches{0};
  };
  /// Threads that race may mix the numbers of two launches, which costs only time.
  struct KernelState {
    std::atomic<std::uint64_t> fingerprint{0};
    std::atomic<double> one_thread{0};
    std::atomic<double> all_threads{0};
    std::atomic<bool> was_shared{false};
    ByDuration<Corrections> corrections;
  };

  HostSeconds modelled(const Instruction& step, Frame& frame);
  HostSeconds corrected(int kernel, HostSeconds seconds);

  const Plan& plan_;
  Machine& machine_;
  const Threads threads_;
  std::vector<KernelState> kernels_;
  std::once_flag has_models_;  ///< A tiny run reads no profile.
  const Model* one_thread_ = nullptr;
  const Model* all_threads_ = nullptr;
  std::atomic<double> usual_factor_{1};
  std::atomic<int> revision_{0};
};

}  // namespace weft::runtime
