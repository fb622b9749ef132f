#include "tuning/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compile/devices.hpp"
#include "compile/settings.hpp"
#include "support/lists.hpp"
#include "tuning/fit.hpp"
#include "tuning/links.hpp"
#include "tuning/probes.hpp"
#include "tuning/save.hpp"

namespace weft::tuning {

using runtime::clock_seconds;
using runtime::Model;

namespace {

/// From a few elements to well beyond the caches. None is the square of a power of two, whose rows would be unusually
/// slow.
constexpr std::int64_t kCounts[] = {100, 1'500, 12'000, 60'000, 300'000, 1'100'000, 2'400'000, 6'000'000, 24'000'000};
constexpr double kBytesPerCount = 32;
/// Caches take several runs to settle.
constexpr double kSecondsPerSize = 0.04;
constexpr double kLongestRun = 0.15;
/// Sizes grow by about 5, and the work of a product by 11. Each size is run four times or more.
constexpr double kCostOfNextSize = 8;

/// One profile's worth of measurements.
class Calibration {
 public:
  /// `driver` is null for the CPU.
  Calibration(drivers::Driver* driver, int threads, ProbeInputs& inputs)
      : driver_(driver),
        options_{.device = driver != nullptr ? driver->properties().name : "cpu",
                 .threads = threads,
                 .time_kernels = true,
                 .uses_cache = false},
        identity_(driver != nullptr ? runtime::identity_of(driver->properties()) : runtime::identity_of(threads)),
        model_(driver != nullptr ? runtime::default_model(driver->properties()) : runtime::default_model(threads)),
        inputs_(inputs) {}

  Result run(double seconds, const std::function<void(double done)>& progress) {
    prepare_to_save(identity_);
    const double start = clock_seconds();
    if (driver_ != nullptr) measure_links(*driver_, model_);
    const std::size_t probes = script_.entries().size();
    for (std::size_t k = 0; k < probes; ++k) {
      const double left = start + seconds - clock_seconds();
      if (k > 0 && left <= 0) break;
      progress(std::max(static_cast<double>(k) / static_cast<double>(probes), std::min(1 - left / seconds, 0.99)));
      // Most probes need less than their share.
      measure(script_.entries()[k], std::min(left / 2, 2 * left / static_cast<double>(probes - k)));
    }
    if (samples_.empty())
      fail_at(nullptr, fmt::format("{} ran none of the programs that tuning times", options_.device));

    model_ = fit(model_, samples_, trust_, driver_ != nullptr);
    const auto error_of = [&](const Sample& sample) {
      return std::abs(model_.predict(sample.cost) / sample.seconds - 1);
    };
    const double median_error = median(mapped(samples_, error_of));
    model_.compile = median(compile_seconds_);
    if (driver_ != nullptr) split_launch_from_wait();
    model_.is_tuned = true;
    return {options_.device,         driver_ != nullptr ? 0 : options_.threads, save_profile(identity_, model_),
            clock_seconds() - start, static_cast<int>(samples_.size()),         median_error};
  }

  /// For several threads, whose times are noisier: starts from how one thread differs from its default.
  void start_from(const Model& one_thread) {
    const Model usual = runtime::default_model(1);
    const auto scale = [](auto& values, const auto& found, const auto& expected) {
      for (std::size_t k = 0; k < values.size(); ++k) values[k] *= found[k] / expected[k];
    };
    scale(model_.operation, one_thread.operation, usual.operation);
    for (std::size_t k = 0; k < model_.byte.size(); ++k) scale(model_.byte[k], one_thread.byte[k], usual.byte[k]);
    scale(model_.cache_bytes, one_thread.cache_bytes, usual.cache_bytes);
    model_.launch = one_thread.launch;
    trust_ = 2;
  }

  void set_start_up(double seconds) {
    // A driver that the process had already started says nothing of how long that takes.
    constexpr double kQuickestStart = 2e-3;
    if (seconds > kQuickestStart) model_.start_up = seconds;
  }

 private:
  void measure(const text::Entry& probe, double seconds) {
    const Trial trial(script_, probe.name, options_);
    const Data smallest = inputs_.arguments(probe, kCounts[0]);
    const double start = clock_seconds();
    trial.run(smallest);
    compile_seconds_.push_back((clock_seconds() - start) / std::max(1, trial.program().statistics().kernels_compiled));

    const double end = clock_seconds() + seconds;
    for (const std::int64_t count : kCounts) {
      const auto bytes = kBytesPerCount * static_cast<double>(count);
      if (driver_ != nullptr && !runtime::Device::of(*driver_).can_hold(bytes, bytes / 4)) break;
      const auto launches =
          trial.typical_launches(inputs_.arguments(probe, count), std::min(kSecondsPerSize, seconds / 20));
      if (driver_ != nullptr && has_host_work(trial)) break;
      double run = 0;
      for (const runtime::TimedLaunch& launch : launches) {
        samples_.push_back({launch.cost, launch.seconds});
        run += launch.seconds;
      }
      if (run * kCostOfNextSize > kLongestRun || clock_seconds() + 4 * run * kCostOfNextSize > end) break;
    }
  }

  static bool has_host_work(const Trial& trial) {
    return std::ranges::any_of(trial.program().kernels(), [](const auto& kernel) { return kernel.device == "cpu"; });
  }

  /// Each sample had a launch and a wait. A queue of launches has only one wait.
  void split_launch_from_wait() {
    constexpr int kQueued = 40;
    const text::Entry& probe = script_.entries().front();
    const Trial trial(script_, probe.name, {.device = options_.device, .uses_cache = false});
    const Data arguments = inputs_.arguments(probe, kCounts[0]);
    std::vector<double> times(5);
    for (double& time : times) {
      const double start = clock_seconds();
      for (int k = 0; k < kQueued; ++k) trial.run(arguments);
      trial.program().wait();
      time = (clock_seconds() - start) / kQueued;
    }
    model_.wait = std::max(0.0, model_.launch - median(times));
    model_.launch -= model_.wait;
  }

  drivers::Driver* driver_;
  compile::Options options_;
  runtime::Identity identity_;
  Model model_;
  double trust_ = kTrustInDefaults;
  ProbeInputs& inputs_;
  text::Script script_ = probes();
  std::vector<Sample> samples_;
  std::vector<double> compile_seconds_;
};

class Tuner {
 public:
  explicit Tuner(const Options& options) : options_(options) {}

  void tune_cpu(int threads) {
    const std::vector<int> counts = threads > 1 ? std::vector{1, threads} : std::vector{1};
    const double share = 1.0 / static_cast<double>(counts.size());
    ProbeInputs inputs;
    double before = 0;
    for (const int count : counts) {
      Calibration calibration(nullptr, count, inputs);
      if (count > 1) calibration.start_from(runtime::model_of(1));
      results.push_back(
          calibration.run(share * options_.seconds, [&](double done) { report("cpu", before + share * done); }));
      before += share;
    }
    report("cpu", 1);
  }

  /// Those of the dialect that the name stands for, or all if it is empty.
  void tune_devices(drivers::Dialect dialect, const std::string& name) {
    const double start = clock_seconds();
    const std::vector<drivers::Driver*>& found = drivers::discover(dialect).drivers;
    const double loading = clock_seconds() - start;
    const drivers::Properties* named =
        name.empty() ? nullptr : &compile::this_machine().find(name, nullptr, "").properties();
    for (drivers::Driver* const driver : found) {
      const std::string& device = driver->properties().name;
      if (named != nullptr && named->name != device) continue;
      ProbeInputs inputs;
      Calibration calibration(driver, 1, inputs);
      const double first_use = clock_seconds();
      driver->record(drivers::Queue::Compute)->wait();
      calibration.set_start_up(loading + clock_seconds() - first_use);
      results.push_back(calibration.run(options_.seconds, [&](double done) { report(device, done); }));
      report(device, 1);
    }
  }

  std::vector<Result> results;

 private:
  void report(const std::string& device, double done) const {
    if (options_.progress) options_.progress(device, done);
  }

  const Options& options_;
};

}  // namespace

std::vector<Result> calibrate(const Options& options) {
  using drivers::Dialect;
  if (!(options.seconds > 0)) fail_at(nullptr, fmt::format("tuning needs more than {} seconds", options.seconds));
  if (options.device == "interp") fail_at(nullptr, "the interpreter has no profile, so cannot be tuned");
  const int threads = compile::resolve({.device = "cpu", .threads = options.threads}).threads;
  const bool tunes_all = options.device.empty() || options.device == "auto";
  Tuner tuner(options);
  if (tunes_all || options.device == "cpu") tuner.tune_cpu(threads);
  if (tunes_all) {
    for (const Dialect dialect : {Dialect::Cuda, Dialect::OpenCl}) tuner.tune_devices(dialect, "");
  } else if (options.device != "cpu") {
    tuner.tune_devices(options.device.starts_with("cuda") ? Dialect::Cuda : Dialect::OpenCl, options.device);
  }
  return tuner.results;
}

}  // namespace weft::tuning
