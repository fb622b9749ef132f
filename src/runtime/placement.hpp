#pragma once

#include <deque>
#include <unordered_map>

#include "runtime/device_program.hpp"
#include "runtime/schedule.hpp"
#include "support/fork.hpp"

namespace weft::runtime {

// A place is the host, one of a Placement's devices, or after those, Placement::several.
constexpr int kAnywhere = -1;  ///< Wherever it is predicted to be fastest.
constexpr int kHost = 0;
constexpr int kFirstDevice = 1;
constexpr int kMostDevices = 30;
constexpr int kMostCandidates = 16;

constexpr Forecast::Places bit_of(int place) { return Forecast::Places{1} << place; }

/// Into how many pieces a split step is cut for each device, so that a faster one can take more.
constexpr int kPiecesPerDevice = 4;

/// Where a plan may run.
struct Targets {
  Machine* machine = nullptr;    ///< Set if Weft chooses. For a plan without devices, only how many threads.
  std::vector<Device*> devices;  ///< Empty for a plan without the opcodes for devices.
  int candidates = 0;            ///< Weft may choose the first so many.
  int own = kHost;               ///< The place of what no call holds.
  std::map<int, int> holds;      ///< The place for each Instruction::message of a held Call.
};

/// One plan on its devices: what runs have learnt, and the schedules for calls. Any number of threads may use it.
class Placement {
 public:
  /// `host` is null unless Weft chooses.
  Placement(const Plan& plan, KernelProvider& provider, Targets targets, HostTimes* host);

  const Plan& plan() const { return plan_; }
  int own() const { return targets_.own; }
  int several() const { return kFirstDevice + static_cast<int>(devices_.size()); }
  DeviceProgram& device(int place) { return devices_[place - kFirstDevice].program; }
  const DeviceProgram& device(int place) const { return devices_[place - kFirstDevice].program; }
  /// What holds inside a Call, where `outer` holds around it.
  int hold_of(const Instruction& call, int outer) const {
    return call.message < 0 ? outer : targets_.holds.at(call.message);
  }
  /// `hold`, or the host if that is a device that cannot run the step.
  int held_place(int hold, int step, double bytes, double largest);
  /// Whether the step has run on the host because it was held there.
  bool was_held_to_host(int step) const { return held_to_host_[step]; }
  /// Waits for the devices that the user named.
  void await_named_devices() const;

  // The rest is only for when Weft chooses.
  bool is_candidate(int place) const;
  /// Leaves a device that has failed out of all later schedules. False if Weft did not choose it.
  bool set_aside(const std::string& device);
  const Model& model(int place) const { return *devices_[place - kFirstDevice].model; }
  double seconds_to_start(int place) const;
  Forecast::Places places_of(Storage& storage) const;

  /// For one launch on a device, corrected.
  double predict(int place, int kernel, const Cost& cost);
  Correction& correction(int place, int kernel, double modelled_seconds);
  /// Changes whenever something is learnt that may change a schedule.
  int revision() const { return revision_.load(std::memory_order_relaxed) + host_->revision(); }
  void revise() { ++revision_; }
  /// A run had `ratio` times as many steps as its schedule expected.
  void learn_length(const Schedule& expected, double ratio);
  /// Adds to the seconds that devices would have saved, had they been set up.
  void add_credit(double seconds) { credit_ += seconds; }
  /// A kernel is about to be compiled for the device, which uses up some of that.
  void note_set_up(int place);

  std::shared_ptr<const Schedule> schedule_call(std::span<const Datum> arguments, const Repetition& repetition = {});
  /// Decides anew from the Place `next` on, and keeps the other decisions of `earlier`.
  std::shared_ptr<const Schedule> schedule_rest(const Schedule& earlier, const PlanFunction& function,
                                                const Instruction& next, Frame& frame);
  /// Null before the first.
  std::shared_ptr<const Schedule> latest_schedule() const;

 private:
  struct OneDevice {
    OneDevice(const Plan& plan, KernelProvider& provider, Device& device) : program(plan, provider, device) {}

    DeviceProgram program;
    const Model* model = nullptr;
    std::vector<ByDuration<Correction>> corrections;  ///< By kernel.
    std::atomic<bool> has_failed{false};
  };

  bool is_named(int place) const;
  std::uint64_t key_of(std::span<const Datum> arguments, const Repetition& repetition) const;
  Schedule make_schedule(const std::function<Forecast(const Outlook&)>& look);

  const Plan& plan_;
  const Targets targets_;
  HostTimes* const host_;
  std::deque<OneDevice> devices_;
  std::vector<std::atomic<bool>> held_to_host_;
  std::atomic<int> revision_{0};
  std::atomic<double> trips_;
  std::atomic<double> credit_{0};
  mutable ForkSafe<> mutex_;
  std::unordered_map<std::uint64_t, std::shared_ptr<const Schedule>> by_arguments_;
  std::shared_ptr<const Schedule> latest_;
};

/// For a loop whose length depends on the data, until one has been seen.
constexpr double kFirstGuessOfTrips = 8;

}  // namespace weft::runtime
