#include "runtime/placement.hpp"

#include "runtime/residency.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t kMostSchedules = 256;

/// Integers within a quarter or so of each other are as one, since most only seed or select.
std::uint64_t roughly(std::uint64_t bits) {
  const int dropped = std::max(static_cast<int>(std::bit_width(bits)) - 3, 0);
  return bits >> dropped << dropped;
}

}  // namespace

Placement::Placement(const Plan& plan, KernelProvider& provider, Targets targets, HostTimes* host)
    : plan_(plan),
      targets_(std::move(targets)),
      host_(host),
      held_to_host_(plan.steps.size()),
      trips_(kFirstGuessOfTrips) {
  for (Device* const device : targets_.devices) {
    OneDevice& added = devices_.emplace_back(plan, provider, *device);
    if (host == nullptr) continue;
    added.model = &host->machine().device_model(*device);
    added.corrections = std::vector<ByDuration<Correction>>(plan.kernels.size());
  }
}

int Placement::held_place(int hold, int step, double bytes, double largest) {
  if (hold == kHost && own() != kHost) held_to_host_[step].store(true, std::memory_order_relaxed);
  return hold < kFirstDevice || device(hold).accepts(step, bytes, largest) ? hold : kHost;
}

bool Placement::is_named(int place) const {
  return place == own() || std::ranges::any_of(targets_.holds, [&](const auto& hold) { return hold.second == place; });
}

void Placement::await_named_devices() const {
  for (int place = kFirstDevice; place < several(); ++place) {
    if (is_named(place)) device(place).device().finish();
  }
}

bool Placement::is_candidate(int place) const {
  return place - kFirstDevice < targets_.candidates && !devices_[place - kFirstDevice].has_failed;
}

bool Placement::set_aside(const std::string& name) {
  for (int place = kFirstDevice; place < kFirstDevice + targets_.candidates; ++place) {
    if (device(place).device().properties().name != name || is_named(place)) continue;
    devices_[place - kFirstDevice].has_failed = true;
    revise();
    return true;
  }
  return false;
}

double Placement::seconds_to_start(int place) const {
  return device(place).device().has_started() ? 0 : model(place).start_up;
}

Forecast::Places Placement::places_of(Storage& storage) const {
  if (!is_tracked(storage)) return storage.blank ? 0 : bit_of(kHost);
  const Lock lock = lock_devices();
  const Residency& residency = Residency::of(storage);
  if (residency.is_blank()) return 0;
  Forecast::Places places = 0;
  for (int place = kFirstDevice; place < several(); ++place) {
    if (residency.replica_on(device(place).device()) != nullptr) places |= bit_of(place);
  }
  // From any other device it comes by way of the host, wherever it goes.
  return places == 0 || residency.is_on_host() ? places | bit_of(kHost) : places;
}

double Placement::predict(int place, int kernel, const Cost& cost) {
  const double seconds = model(place).predict(cost);
  return seconds * correction(place, kernel, seconds).factor_or(1);
}

Correction& Placement::correction(int place, int kernel, double modelled_seconds) {
  return devices_[place - kFirstDevice].corrections[kernel][modelled_seconds];
}

void Placement::note_set_up(int place) {
  credit_ = std::max(credit_ - model(place).compile - seconds_to_start(place), 0.0);
  revise();
}

void Placement::learn_length(const Schedule& expected, double ratio) {
  constexpr double kMostTrips = 1e9;
  if (expected.trips == 0 || !std::isfinite(ratio)) return;
  const double trips = std::clamp(expected.trips * ratio, 1.0, kMostTrips);
  const double change = trips / trips_;
  if (change < Correction::kTolerance && change > 1 / Correction::kTolerance) return;
  trips_ = trips;
  revise();
}

std::uint64_t Placement::key_of(std::span<const Datum> arguments, const Repetition& repetition) const {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  std::uint64_t key = 0;
  const auto add = [&](std::uint64_t bits) { key = std::rotl((key ^ bits) * kOdd, 29) + kOdd; };
  for (const Datum& argument : arguments) {
    if (argument.rank == 0 && !is_float(argument.element())) add(roughly(argument.scalar.bits));
    if (argument.rank == 0) continue;
    for (const std::int64_t size : argument.shape()) add(size);
    add(argument.storage->size);
    add(places_of(*argument.storage));
  }
  add(std::bit_cast<std::uint64_t>(repetition.calls + repetition.read_share));
  for (const int source : repetition.sources) add(source);
  return key;
}

Schedule Placement::make_schedule(const std::function<Forecast(const Outlook&)>& look) {
  const int before = revision();
  const Outlook outlook{plan_, *host_, this, trips_};
  Forecast forecast = look(outlook);
  const bool guesses_trips = forecast.guesses_trips;
  Schedule made = schedule(std::move(forecast), *this, credit_);
  made.trips = guesses_trips ? outlook.trips : 0;
  made.revision = before;
  return made;
}

std::shared_ptr<const Schedule> Placement::schedule_call(std::span<const Datum> arguments,
                                                         const Repetition& repetition) {
  const std::uint64_t key = key_of(arguments, repetition);
  std::unique_lock lock(mutex_);
  const auto known = by_arguments_.find(key);
  std::shared_ptr<const Schedule> found = known != by_arguments_.end() ? known->second : nullptr;
  const bool is_current =
      found && found->revision == revision() && (found->regret == 0 || credit_ < found->best_set_up_seconds);
  if (!is_current) {
    lock.unlock();
    found = std::make_shared<const Schedule>(
        make_schedule([&](const Outlook& outlook) { return forecast_call(outlook, arguments, repetition); }));
    lock.lock();
    if (by_arguments_.size() == kMostSchedules) by_arguments_.clear();
    by_arguments_[key] = found;
  }
  if (latest_ != found) latest_ = found;
  return found;
}

std::shared_ptr<const Schedule> Placement::schedule_rest(const Schedule& earlier, const PlanFunction& function,
                                                         const Instruction& next, Frame& frame) {
  Schedule rest = make_schedule([&](const Outlook& outlook) { return forecast_rest(outlook, function, next, frame); });
  rest.decisions.insert(earlier.decisions.begin(), earlier.decisions.end());
  const std::lock_guard lock(mutex_);
  return latest_ = std::make_shared<const Schedule>(std::move(rest));
}

std::shared_ptr<const Schedule> Placement::latest_schedule() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

}  // namespace weft::runtime
