#pragma once

#include "runtime/executor.hpp"
#include "runtime/resources.hpp"
#include "runtime/streak.hpp"

namespace weft::runtime {

/// What decides which plans a program may use.
struct ProgramTraits {
  bool holds_to_device = false;  ///< With `on`.
  bool has_foreign_steps = false;
  bool prints = false;
};

/// Runs a program by the plan that its devices need. Any number of threads may use it.
///
/// Under "auto" it starts with the plan for the CPU alone. Only once there is work enough to repay a GPU does it look
/// for one, and ask for the plan for devices. From then on each call runs the plan that its schedule needs. A call
/// changes plans, or leaves a device that has failed, by starting again: its arguments are intact.
class PlanChoice {
 public:
  /// Called at once, and perhaps once more during a run. The executors must last as long as the choice is used.
  using MakeExecutor = std::function<const Executor&(bool with_devices, std::vector<Device*> candidates)>;

  PlanChoice(const ProgramTraits& traits, const Resources& resources, MakeExecutor make);

  void run(std::span<const Datum> arguments, std::span<Datum> results);
  /// Null until it is made, and for good if there is no device to choose.
  const Executor* second() const { return second_.load(std::memory_order_acquire); }

 private:
  class HostRun;
  using Arguments = std::span<const Datum>;
  using SchedulePtr = std::shared_ptr<const Schedule>;

  /// Null while no plan has devices.
  Placement* placement() const { return (second() != nullptr ? second() : first_)->placement(); }
  const Executor* look_for_devices();
  void choose_and_run(Arguments arguments, std::span<Datum> results);
  void run_on_devices(const Executor& program, Arguments arguments, std::span<Datum> results,
                      const SchedulePtr& schedule);

  Machine* const machine_;
  const MakeExecutor make_;
  const Executor* first_ = nullptr;
  std::atomic<const Executor*> second_{nullptr};
  std::once_flag looking_;
  const bool can_start_again_;  ///< Without printing anything twice.
  std::atomic<bool> may_choose_devices_;
  std::atomic<bool> used_devices_{false};    ///< In the latest call.
  std::atomic<double> possible_savings_{0};  ///< The most that a device could have saved, before it looked for one.
  Streak streak_;
};

}  // namespace weft::runtime
