// Times the programs of examples/placement on each fixed device and under auto, and checks the predicted times.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <limits>
#include <set>

#include "decisions.hpp"
#include "runtime/profile.hpp"
#include "runtime/threads.hpp"
#include "tuning/trial.hpp"
#include "tuning/tune.hpp"

namespace weft::bench {
namespace {

using runtime::clock_seconds;
using tuning::Data;
using tuning::Trial;

constexpr const char* kUsage =
    R"(usage: ./dev bench --placement [--quick] [--tune | --untuned] [--cpu-only] [PROGRAM...]

Runs the programs of examples/placement from 64 elements to 5e7 or a second of work, on one thread, all threads, each
device and auto. Every run starts from inputs on the host and ends with its results there. Devices that have no profile
are tuned first.

  --quick     three sizes up to a million elements, and short tuning
  --tune      tune every device first, and say how long that takes
  --untuned   tune nothing
  --cpu-only  leave out the devices
)";

constexpr double kNever = std::numeric_limits<double>::infinity();
/// The size at which decisions are timed: every program has launches that threads can share.
constexpr std::int64_t kCountForDecisions = 250'000;

double ratio(std::int64_t x, std::int64_t y) { return static_cast<double>(x) / static_cast<double>(y); }

struct Settings {
  std::vector<std::int64_t> counts{64, 512, 4'000, 32'000, 250'000, 2'000'000, 16'000'000, 50'000'000};
  double longest_run = 1.5;
  double burst = 0.002;
  double tuning_seconds = tuning::kDefaultSeconds;
  bool tunes_anew = false;
  bool uses_devices = true;
  std::set<std::string> programs;
};

struct Choice {
  std::string name;
  compile::Options options;
  std::vector<double> errors;
};

/// One program under one choice.
struct Runner {
  Runner(const text::Script& script, Choice& choice) : choice(choice), plain(script, "main", choice.options) {
    compile::Options options = choice.options;
    options.time_kernels = true;
    if (options.device != "auto") timed.emplace(script, "main", options);
  }

  double run_once(const Data& inputs) const {
    for (const runtime::Datum& input : inputs) {
      if (input.storage) runtime::withdraw(*input.storage);
    }
    const double start = clock_seconds();
    for (const runtime::Datum& result : plain.run(inputs)) runtime::fetch(result);
    return clock_seconds() - start;
  }

  double median_of_burst(const Data& inputs, double seconds) const {
    std::vector<double> times;
    for (const double end = clock_seconds() + seconds; times.empty() || clock_seconds() < end;)
      times.push_back(run_once(inputs));
    return tuning::median(times);
  }

  /// Of all the kernels of a run together. The prediction is the model's alone: no measured time has corrected it.
  double prediction_error(const Data& inputs, double burst) const {
    double predicted = 0;
    double measured = 0;
    for (const runtime::TimedLaunch& launch : timed->typical_launches(inputs, burst)) {
      predicted += launch.predicted_seconds;
      measured += launch.seconds;
    }
    return predicted / measured - 1;
  }

  Choice& choice;
  Trial plain;
  std::optional<Trial> timed;
  double seconds = 0;  ///< At the latest size. Infinite once the next would take too long.
};

void print_decisions(std::string_view what, const std::vector<double>& seconds) {
  if (seconds.empty()) return;
  fmt::print("{:8.2f} {:8.2f}  {}\n", 1e6 * tuning::median(seconds), 1e6 * std::ranges::max(seconds), what);
}

class Benchmark {
 public:
  explicit Benchmark(Settings settings) : settings_(std::move(settings)) {
    const int threads = runtime::Threads::available();
    choices_ = {{"1 thread", {.device = "cpu", .threads = 1}}, {"all threads", {.device = "cpu", .threads = threads}}};
    tune_unless(runtime::model_of(1).is_tuned && runtime::model_of(threads).is_tuned, "cpu");
    for (const auto dialect : {drivers::Dialect::Cuda, drivers::Dialect::OpenCl}) {
      if (!settings_.uses_devices) break;
      for (const drivers::Driver* const driver : drivers::discover(dialect).drivers) {
        const drivers::Properties& device = driver->properties();
        choices_.push_back({device.name, {.device = device.name}});
        devices_.push_back(device.name);
        tune_unless(runtime::model_of(device).is_tuned, device.name);
      }
    }
    choices_.push_back({"auto", {.device = "auto", .threads = threads}});
  }

  void run() {
    fmt::print("Microseconds a run, and in brackets how far the kernels' predicted time is off.\n{:<31}",
               "program, elements");
    for (const Choice& choice : choices_) fmt::print("{:>20}", choice.name);
    fmt::print("  auto/best\n");
    std::set<std::filesystem::path> files{std::filesystem::directory_iterator(WEFT_PLACEMENT_FOLDER), {}};
    for (const std::filesystem::path& file : files) {
      const bool is_chosen = settings_.programs.empty() || settings_.programs.contains(file.stem());
      if (is_chosen && file.stem() != "data") run_program(file);
    }
    if (ratios_.empty()) fail_at(nullptr, "no program of examples/placement has that name");
    summarise();
  }

 private:
  void tune_unless(bool is_tuned, const std::string& device) const {
    if ((is_tuned && !settings_.tunes_anew) || settings_.tuning_seconds == 0) return;
    const double start = clock_seconds();
    tuning::calibrate({.device = device, .seconds = settings_.tuning_seconds});
    fmt::print("Tuning {} took {:.0f} s.\n", device, clock_seconds() - start);
  }

  void run_program(const std::filesystem::path& file) {
    const text::Script script = text::Script::load(file);
    const Trial make_inputs(script, "inputs", {.device = "cpu"});
    const auto inputs_for = [&](std::int64_t count) {
      return make_inputs.run({{Scalar::of_int(ScalarType::I64, count)}});
    };
    decisions_.measure(script, inputs_for(kCountForDecisions), devices_);
    std::deque<Runner> runners;
    for (Choice& choice : choices_) runners.emplace_back(script, choice);
    double last_alone = kNever;
    for (std::size_t k = 0; k < settings_.counts.size() && runners.front().seconds != kNever; ++k) {
      const std::int64_t count = settings_.counts[k];
      const Data inputs = inputs_for(count);
      std::vector<Runner*> active;
      for (Runner& runner : runners) {
        if (runner.seconds != kNever) active.push_back(&runner);
      }
      time_in_turns(active, inputs);
      report(fmt::format("{}, {}", file.stem().string(), count), runners, inputs);

      const std::int64_t next = settings_.counts[std::min(k + 1, settings_.counts.size() - 1)];
      const double alone = runners.front().seconds;
      // Once fixed costs are small, the last step shows how the time grows with the size.
      const double power = k > 2 ? std::log(alone / last_alone) / std::log(ratio(count, settings_.counts[k - 1])) : 1;
      const double growth = std::pow(ratio(next, count), std::max(power, 1.0));
      last_alone = alone;
      for (Runner& runner : runners) {
        if (&runner != &runners.back() && runner.seconds * growth > settings_.longest_run) runner.seconds = kNever;
      }
    }
  }

  /// The least of several medians, taken in turns, so that a busy moment of the machine counts against no choice. Long
  /// runs get fewer rounds, and a fixed choice that cannot be the best drops out of them. Where auto and the best fixed
  /// choice differ much, either way, all get more.
  void time_in_turns(std::vector<Runner*> runners, const Data& inputs) const {
    constexpr int kFewestRounds = 3;
    constexpr int kUsualRounds = 10;
    constexpr double kSecondsForRounds = 0.3;
    constexpr int kMoreInDoubt = 4;
    constexpr double kDoubtful = 1.15;
    constexpr double kHopeless = 3;
    constexpr double kLongRun = 0.02;
    const double start = clock_seconds();
    const Runner& automatic = *runners.back();
    // A first run may compile, and a short one says little.
    for (Runner* const runner : runners) {
      const double first = runner->run_once(inputs);
      runner->seconds = first > kLongRun ? first : kNever;
    }
    for (int rounds = 2;; ++rounds) {
      double best = kNever;
      for (Runner* const runner : runners) {
        runner->seconds = std::min(runner->seconds, runner->median_of_burst(inputs, settings_.burst));
        if (runner != &automatic) best = std::min(best, runner->seconds);
      }
      const int scale = std::abs(std::log(automatic.seconds / best)) > std::log(kDoubtful) ? kMoreInDoubt : 1;
      const bool is_late = clock_seconds() > start + scale * kSecondsForRounds;
      if (rounds >= scale * kUsualRounds || (is_late && rounds >= scale * kFewestRounds)) return;
      std::erase_if(runners, [&](const Runner* runner) {
        return runner != &automatic && runner->seconds > std::max(kLongRun, kHopeless * best);
      });
      // Each finds the caches and the threads as another has left them.
      std::rotate(runners.begin(), runners.begin() + 1, runners.end());
    }
  }

  void report(const std::string& row, std::deque<Runner>& runners, const Data& inputs) {
    fmt::print("{:<31}", row);
    double best = runners.front().seconds;
    for (Runner& runner : runners) {
      std::string cell = std::isinf(runner.seconds) ? "too slow" : fmt::format("{:.2f}", 1e6 * runner.seconds);
      if (runner.timed && !std::isinf(runner.seconds)) {
        const double error = runner.prediction_error(inputs, 5 * settings_.burst);
        runner.choice.errors.push_back(std::abs(error));
        cell += fmt::format(" ({:+4.0f}%)", 100 * error);
        best = std::min(best, runner.seconds);
      }
      fmt::print("{:>20}", cell);
    }
    ratios_.emplace_back(runners.back().seconds / best, row);
    fmt::print("{:>11.2f}\n", ratios_.back().first);
    std::fflush(stdout);
  }

  void summarise() const {
    std::vector<double> all;
    fmt::print("\nMedian error of predicted time:");
    for (const Choice& choice : choices_) {
      if (!choice.errors.empty()) fmt::print(" {} {:.0f}%,", choice.name, 100 * tuning::median(choice.errors));
      all.insert(all.end(), choice.errors.begin(), choice.errors.end());
    }
    fmt::print(" all {:.0f}%\n", 100 * tuning::median(all));
    double logarithms = 0;
    for (const auto& [slowdown, row] : ratios_) logarithms += std::log(slowdown);
    const auto& [worst, where] = *std::ranges::max_element(ratios_);
    fmt::print("auto over the best fixed choice, in {} cases: geometric mean {:.3f}, worst {:.2f} ({})\n",
               ratios_.size(), std::exp(logarithms / static_cast<double>(ratios_.size())), worst, where);
    fmt::print("\nMicroseconds for a decision\n{:>8} {:>8}\n", "median", "most");
    print_decisions("the threads of a launch, at the sizes of the last one", decisions_.same_sizes);
    print_decisions("the same at new sizes", decisions_.new_sizes);
    print_decisions("the devices of a whole call, at sizes seen before", decisions_.known_call);
    print_decisions("the same at new sizes, with the look ahead and the search", decisions_.look_ahead);
  }

  Settings settings_;
  std::vector<Choice> choices_;  ///< One thread first, auto last.
  std::vector<std::pair<double, std::string>> ratios_;
  std::vector<std::string> devices_;
  DecisionTimes decisions_;
};

int run(const std::vector<std::string>& words) {
  Settings settings;
  for (const std::string& word : words) {
    if (word == "--quick") {
      settings.counts = {64, 32'000, 1'000'000};
      settings.longest_run = 0.2;
      settings.burst = 0.001;
      settings.tuning_seconds = std::min(settings.tuning_seconds, 20.0);
    } else if (word == "--tune") {
      settings.tunes_anew = true;
    } else if (word == "--untuned") {
      settings.tuning_seconds = 0;
    } else if (word == "--cpu-only") {
      settings.uses_devices = false;
    } else if (word.starts_with('-')) {
      fmt::print(word == "--help" ? stdout : stderr, kUsage);
      return word == "--help" ? 0 : 2;
    } else {
      settings.programs.insert(word);
    }
  }
  Benchmark(settings).run();
  return 0;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) {
  try {
    return weft::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
