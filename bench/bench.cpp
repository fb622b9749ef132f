// weft_bench [--json] [NAME...] times Weft beside the hand-written OpenMP of yardsticks.cpp, on the same inputs.
// Names pick the cases that start with them. A wrong answer fails the run. --list prints the names.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <optional>
#include <random>
#include <span>
#include <stdexcept>
#include <thread>

#include "nbody.hpp"
#include "programs.hpp"

namespace yardstick {
extern "C" {
void saxpy(double a, std::int64_t n, const float* x, const float* y, float* out);
void inner(std::int64_t n, const float* x, const float* y, float* out);
void black_scholes(std::int64_t n, const float* spot, const float* strike, const float* years, float* out);
void mandelbrot(std::int64_t n, std::int32_t* out);
void nbody(std::int64_t steps, double dt, std::int64_t n, const double* bodies, double* out);
}
}  // namespace yardstick

namespace {

constexpr int kRounds = 3;
constexpr int kRunsPerRound = 5;
/// Long enough for the idle threads of one side to stop spinning before the other side starts.
constexpr std::chrono::milliseconds kPause{300};

struct Result {
  double seconds;
  std::optional<double> yardstick_seconds;
  std::string text;
};

template <class F>
auto fast(F function) {
  return weft::jit(function, {.device = "cpu", .math = weft::Math::Fast});
}

template <class T>
std::vector<T> random_values(std::int64_t count, T low = 0, T high = 1) {
  static std::mt19937_64 engine(1);
  std::uniform_real_distribution<T> distribution(low, high);
  std::vector<T> values(count);
  for (T& value : values) value = distribution(engine);
  return values;
}

std::vector<double> sorted_seconds(int runs, const std::function<void()>& work) {
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds;
}

double warm_median_seconds(const std::function<void()>& work) {
  std::this_thread::sleep_for(kPause);
  work();
  return sorted_seconds(kRunsPerRound, work)[kRunsPerRound / 2];
}

/// The tolerance is on the norm of the difference, relative to the norm of what is wanted.
template <class T>
void check(std::span<const T> got, const std::vector<T>& wanted, double tolerance) {
  if (got.size() != wanted.size()) throw std::runtime_error("the answer has the wrong size");
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    difference += std::pow(static_cast<double>(got[i]) - wanted[i], 2);
    norm += std::pow(wanted[i], 2);
  }
  const double error = std::sqrt(difference / norm);
  if (!(error <= tolerance)) throw std::runtime_error(fmt::format("the answer is wrong by {:.2g}", error));
}

/// Checks the answer, times the two sides in turn, and reports the round with the median ratio.
template <class T, class Ours, class Theirs>
Result race(std::int64_t answer_size, double tolerance, Ours ours, Theirs theirs) {
  std::vector<T> wanted(answer_size);
  theirs(wanted.data());
  if constexpr (const auto got = ours(); std::is_arithmetic_v<decltype(got)>) {
    check<T>({&got, 1}, wanted, tolerance);
  } else {
    check<T>({got.begin(), got.end()}, wanted, tolerance);
  }

  std::vector<std::array<double, 3>> rounds;
  for (int round = 0; round < kRounds; ++round) {
    const double their_time = warm_median_seconds([&] { theirs(wanted.data()); });
    const double our_time = warm_median_seconds(ours);
    rounds.push_back({their_time / our_time, their_time, our_time});
  }
  std::sort(rounds.begin(), rounds.end());
  const auto [ratio, their_time, our_time] = rounds[kRounds / 2];
  return {our_time, their_time,
          fmt::format("yardstick {:8.2f} ms   weft {:8.2f} ms   {:.2f}x (rounds {:.2f}x to {:.2f}x)", their_time * 1e3,
                      our_time * 1e3, ratio, rounds.front()[0], rounds.back()[0])};
}

Result race_saxpy(std::int64_t n) {
  const auto x = random_values<float>(n);
  const auto y = random_values<float>(n);
  const auto saxpy = fast(programs::saxpy);
  return race<float>(
      n, 1e-6, [&] { return saxpy(1.5f, x, y); },
      [&](float* out) { yardstick::saxpy(1.5, n, x.data(), y.data(), out); });
}

Result race_dot(std::int64_t n) {
  const auto x = random_values<float>(n);
  const auto y = random_values<float>(n);
  const auto dot = fast(programs::dot);
  return race<float>(
      1, 1e-5, [&] { return dot(x, y); }, [&](float* out) { yardstick::inner(n, x.data(), y.data(), out); });
}

struct CallOptions {
  explicit CallOptions(std::int64_t n)
      : spot(random_values<float>(n, 5, 30)),
        strike(random_values<float>(n, 1, 100)),
        years(random_values<float>(n, 0.25, 10)) {}

  std::vector<float> spot, strike, years;
};

Result race_black_scholes(std::int64_t n) {
  const CallOptions in(n);
  const auto prices = fast(programs::black_scholes);
  return race<float>(
      n, 1e-5, [&] { return prices(in.spot, in.strike, in.years); },
      [&](float* out) { yardstick::black_scholes(n, in.spot.data(), in.strike.data(), in.years.data(), out); });
}

Result race_mandelbrot(std::int64_t n) {
  const auto mandelbrot = fast(programs::mandelbrot);
  // Rounding moves points on the boundary.
  return race<std::int32_t>(
      n * n, 2e-2, [&] { return mandelbrot(n); }, [&](std::int32_t* out) { yardstick::mandelbrot(n, out); });
}

Result race_nbody(std::int64_t n, std::int64_t steps) {
  const auto values = random_values<double>(n * nbody::kColumns);
  const auto bodies = weft::borrow(values, weft::extents(n, nbody::kColumns));
  const double dt = 1e-4 / static_cast<double>(steps);
  const auto simulate = fast(nbody::simulate);
  return race<double>(
      n * 3, 1e-9, [&] { return simulate(steps, dt, bodies); },
      [&](double* out) { yardstick::nbody(steps, dt, n, values.data(), out); });
}

/// From tracing to the first result, on an input too small to matter.
template <class F, class... Arguments>
Result time_compilation(F function, const Arguments&... arguments) {
  constexpr int kRuns = 9;
  const std::vector<double> seconds = sorted_seconds(kRuns, [&] { fast(function)(arguments...); });
  return {seconds[kRuns / 2], std::nullopt,
          fmt::format("{:.1f} ms (slowest of {}: {:.1f} ms)", seconds[kRuns / 2] * 1e3, kRuns, seconds.back() * 1e3)};
}

Result compile_black_scholes() {
  const CallOptions in(8);
  return time_compilation(programs::black_scholes, in.spot, in.strike, in.years);
}

Result compile_nbody() {
  const auto values = random_values<double>(8 * nbody::kColumns);
  return time_compilation(nbody::simulate, 1, 1e-4, weft::borrow(values, weft::extents(8, nbody::kColumns)));
}

template <class Call>
Result time_warm_call(Call call) {
  constexpr int kCalls = 100'000;
  const double seconds = warm_median_seconds([&] {
    for (int i = 0; i < kCalls; ++i) call();
  });
  return {seconds / kCalls, std::nullopt, fmt::format("{:.0f} ns on 8 elements", seconds / kCalls * 1e9)};
}

Result call_saxpy() {
  const std::vector<float> x(8, 2);
  const auto saxpy = fast(programs::saxpy);
  return time_warm_call([&] {
    if (saxpy(1.5f, x, x).data()[7] != 5) throw std::runtime_error("the answer is wrong");
  });
}

Result call_dot() {
  const std::vector<float> x(8, 2);
  const auto dot = fast(programs::dot);
  return time_warm_call([&] {
    if (dot(x, x) != 32) throw std::runtime_error("the answer is wrong");
  });
}

struct Case {
  std::string_view name;
  Result (*run)();
};

constexpr Case kCases[] = {
    {"saxpy", [] { return race_saxpy(1 << 25); }},
    {"dot", [] { return race_dot(1 << 25); }},
    {"black_scholes", [] { return race_black_scholes(1 << 22); }},
    {"mandelbrot", [] { return race_mandelbrot(2048); }},
    {"nbody-1k", [] { return race_nbody(1000, 100); }},
    {"nbody-10k", [] { return race_nbody(10'000, 1); }},
    {"compile-black_scholes", compile_black_scholes},
    {"compile-nbody", compile_nbody},
    {"call-saxpy", call_saxpy},
    {"call-dot", call_dot},
};

/// One object on a line.
void print_json(std::string_view name, const Result& result) {
  fmt::print(R"({{"name": "{}", "median_s": {})", name, result.seconds);
  if (result.yardstick_seconds) fmt::print(R"(, "yardstick_s": {})", *result.yardstick_seconds);
  fmt::print("}}\n");
}

}  // namespace

int main(int argc, char** argv) {
  setenv("WEFT_CACHE_SIZE", "0", 1);  // Compile times are those of a first run.
  std::vector<std::string_view> prefixes(argv + 1, argv + argc);
  const bool json = std::erase(prefixes, "--json") > 0;
  if (std::erase(prefixes, "--list") > 0) {
    for (const Case& known : kCases) fmt::print("{}\n", known.name);
    return 0;
  }
  for (const std::string_view prefix : prefixes) {
    if (std::any_of(std::begin(kCases), std::end(kCases), [&](const Case& c) { return c.name.starts_with(prefix); }))
      continue;
    fmt::print(stderr, "no case starts with '{}'. The cases are:\n", prefix);
    for (const Case& known : kCases) fmt::print(stderr, "  {}\n", known.name);
    return 2;
  }

  int status = 0;
  for (const Case& chosen : kCases) {
    const auto picks = [&](std::string_view prefix) { return chosen.name.starts_with(prefix); };
    if (!prefixes.empty() && std::none_of(prefixes.begin(), prefixes.end(), picks)) continue;
    try {
      const Result result = chosen.run();
      if (json) {
        print_json(chosen.name, result);
      } else {
        fmt::print("{:22} {}\n", chosen.name, result.text);
      }
    } catch (const std::exception& error) {
      fmt::print(stderr, "{:22} FAILED: {}\n", chosen.name, error.what());
      status = 1;
    }
    std::fflush(stdout);
  }
  return status;
}
