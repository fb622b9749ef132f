#include "runtime/plan_choice.hpp"

#include "support/lists.hpp"

namespace weft::runtime {
namespace {

/// A call thinks about devices once it has this much work, or less if their plan is at hand.
constexpr double kFirstReview = 4e-3;
constexpr double kFirstReviewWithDevices = 50e-6;

/// Thrown to end a run on the host.
struct MoveToDevices {
  std::shared_ptr<const Schedule> schedule;
};

/// What a GPU is taken to be like before any driver is loaded.
const Model& typical_gpu() {
  static const Model model = default_model({.dialect = drivers::Dialect::Cuda, .is_gpu = true});
  return model;
}

double seconds_to_set_up() { return typical_gpu().start_up + typical_gpu().compile; }

double bytes_in(const Datum& datum) {
  return datum.rank > 0 ? static_cast<double>(datum.count() * byte_size(datum.element())) : 0;
}

/// The least that a GPU would need to get the arrays.
double seconds_to_upload(std::span<const Datum> arguments) {
  double bytes = 0;
  for (const Datum& argument : arguments) bytes += bytes_in(argument);
  return typical_gpu().upload.seconds(bytes);
}

/// The same for each of many calls, between which arrays may stay there.
double seconds_to_transfer(std::span<const Datum> arguments, std::span<const Datum> results,
                           const Repetition& repetition) {
  if (repetition.calls == 0) return seconds_to_upload(arguments);
  double up = 0;
  double down = 0;
  for (std::size_t k = 0; k < arguments.size(); ++k)
    up += repetition.sources[k] == Repetition::kNew ? bytes_in(arguments[k]) : 0;
  for (int k = 0; k < std::ssize(results); ++k) down += contains(repetition.sources, k) ? 0 : bytes_in(results[k]);
  return typical_gpu().upload.seconds(up) + typical_gpu().download.seconds(down);
}

bool has_been_on_device(const Datum& argument) { return argument.rank > 0 && is_tracked(*argument.storage); }

}  // namespace

/// Watches a run of the plan for the CPU, and ends it if the devices would be done sooner even so.
class PlanChoice::HostRun : public Watch {
 public:
  HostRun(PlanChoice& program, Arguments arguments, SchedulePtr schedule, std::optional<Repetition> repetition)
      : Watch(!program.can_start_again_     ? kNever
              : schedule                    ? 2 * schedule->host_seconds + kFirstReviewWithDevices
              : program.second() != nullptr ? kFirstReviewWithDevices
                                            : kFirstReview),
        program_(program),
        arguments_(arguments),
        schedule_(std::move(schedule)),
        repetition_(std::move(repetition)) {}

  void review(double soon) override {
    // Of forked calls, one is enough.
    if (limit.exchange(kNever) == kNever) return;
    const Executor* devices = program_.second();
    if (devices == nullptr && is_worth_looking(soon)) devices = program_.look_for_devices();
    if (devices != nullptr) {
      Placement& placement = *devices->placement();
      if (!schedule_) schedule_ = placement.schedule_call(arguments_, repetition());
      // A loop that has outlasted the guess is taken to be half done.
      if (const double done = share_done(); done > 1) placement.learn_length(*schedule_, 2 * done);
      teach(*devices);
      schedule_ = placement.schedule_call(arguments_, repetition());
      if (is_worth_moving()) throw MoveToDevices{schedule_};
    }
    if (program_.may_choose_devices_) limit = 2 * soon;
  }

  /// After a run that stayed on the host.
  void learn(Arguments results) {
    if (launches == 0 || (seconds < kFirstReviewWithDevices && !repetition_)) return;
    const double saving = seconds - seconds_to_transfer(arguments_, results, repetition());
    program_.streak_.end_call(arguments_, results, program_.placement());
    if (const Executor* const devices = program_.second()) {
      teach(*devices);
      if (!schedule_) return;
      devices->placement()->learn_length(*schedule_, share_done());
      devices->placement()->add_credit(schedule_->regret);
    } else if (saving > 0) {
      program_.possible_savings_ += saving;
    }
  }

 private:
  /// Most calls are too short to ask.
  const Repetition& repetition() {
    if (!repetition_) repetition_ = program_.streak_.begin_call(arguments_, program_.placement());
    return *repetition_;
  }

  double share_done() const { return static_cast<double>(launches) / std::max(schedule_->shareable_launches, 1.0); }
  double host_error() const { return modelled_seconds > 0 ? seconds / modelled_seconds : 1; }

  /// The other plan has kernels of its own for the host. The first few launches here are cold, and would mislead it.
  void teach(const Executor& devices) const {
    if (seconds > kFirstReview) devices.host_times()->expect(host_error());
  }

  bool is_worth_looking(double soon) const {
    const Executor& host = *program_.first_;
    const Forecast forecast = forecast_call({host.plan(), *host.host_times(), nullptr, kFirstGuessOfTrips}, arguments_);
    const double total = std::max(forecast.host_only_seconds, forecast.guesses_trips ? 2 * soon : soon);
    return program_.possible_savings_ + total - seconds_to_upload(arguments_) > seconds_to_set_up();
  }

  bool is_worth_moving() const {
    constexpr double kNegligible = 0.1;
    return schedule_->uses_devices &&
           (seconds < kNegligible * schedule_->host_seconds ||
            schedule_->seconds + schedule_->set_up_seconds < schedule_->host_seconds - seconds);
  }

  PlanChoice& program_;
  const Arguments arguments_;
  SchedulePtr schedule_;
  std::optional<Repetition> repetition_;
};

PlanChoice::PlanChoice(const ProgramTraits& traits, const Resources& resources, MakeExecutor make)
    : machine_(resources.machine),
      make_(std::move(make)),
      can_start_again_(!traits.prints),
      // The user's own code has no cost formula, and must not run twice.
      may_choose_devices_(resources.chooses && !traits.has_foreign_steps) {
  if (!traits.holds_to_device) {
    first_ = &make_(resources.device != nullptr, {});
    return;
  }
  first_ = &make_(true, may_choose_devices_ ? machine_->candidates() : std::vector<Device*>());
  may_choose_devices_ = first_->placement()->own() == kAnywhere;
}

const Executor* PlanChoice::look_for_devices() {
  std::call_once(looking_, [&] {
    std::vector<Device*> candidates = machine_->candidates();
    may_choose_devices_ = !candidates.empty();
    if (candidates.empty()) return;
    const Executor& made = make_(true, std::move(candidates));
    made.placement()->add_credit(possible_savings_);
    second_.store(&made, std::memory_order_release);
  });
  return second();
}

void PlanChoice::run(Arguments arguments, std::span<Datum> results) {
  if (!may_choose_devices_.load(std::memory_order_relaxed)) return first_->run(arguments, results);
  for (std::vector<std::string> failed;;) {
    try {
      return choose_and_run(arguments, results);
    } catch (const drivers::DeviceError& failure) {
      // If it fails again, it has the only copy of an argument.
      if (placement() == nullptr || contains(failed, failure.device) || !placement()->set_aside(failure.device)) throw;
      failed.push_back(failure.device);
      machine_->warn(failure);
    }
  }
}

void PlanChoice::choose_and_run(Arguments arguments, std::span<Datum> results) {
  if (Placement* const placement = first_->placement())
    return run_on_devices(*first_, arguments, results,
                          placement->schedule_call(arguments, streak_.begin_call(arguments, placement)));

  const bool is_near_device = std::ranges::any_of(arguments, has_been_on_device);
  const Executor* devices = second();
  if (devices == nullptr && (is_near_device || (possible_savings_ > 0 && possible_savings_ > seconds_to_set_up())))
    devices = look_for_devices();
  SchedulePtr schedule;
  std::optional<Repetition> repetition;
  if (devices != nullptr && (is_near_device || used_devices_ || !can_start_again_)) {
    repetition = streak_.begin_call(arguments, placement());
    schedule = placement()->schedule_call(arguments, *repetition);
  }
  if (!schedule || !schedule->uses_devices) {
    if (used_devices_) used_devices_ = false;
    try {
      HostRun run(*this, arguments, std::move(schedule), std::move(repetition));
      first_->run(arguments, results, &run);
      return run.learn(results);
    } catch (const MoveToDevices& move) {
      schedule = move.schedule;
    }
  }
  used_devices_ = true;
  run_on_devices(*second(), arguments, results, schedule);
}

void PlanChoice::run_on_devices(const Executor& program, Arguments arguments, std::span<Datum> results,
                                const SchedulePtr& schedule) {
  program.run_with_devices(arguments, results, schedule);
  program.placement()->add_credit(schedule->regret);
  streak_.end_call(arguments, results, program.placement());
}

}  // namespace weft::runtime
