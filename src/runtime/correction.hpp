#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>

namespace weft::runtime {

/// Measured time over predicted time, for one kernel in one place at about one size. Threads that race lose a sample.
class Correction {
 public:
  /// `otherwise`, until there is a sample.
  double factor_or(double otherwise) const {
    const float factor = factor_.load(std::memory_order_relaxed);
    return factor > 0 ? factor : otherwise;
  }

  /// Counts a run, and returns how many came before.
  std::uint32_t count_run() { return runs_.fetch_add(1, std::memory_order_relaxed); }
  /// Whether that run is worth waiting for. The first is cold; later ones count ever more rarely, while they agree.
  bool is_due(std::uint32_t run) const {
    constexpr std::uint32_t kLastSurprise = 16;
    return std::has_single_bit(run) || (was_surprised_.load(std::memory_order_relaxed) && run < kLastSurprise);
  }

  /// Returns whether the sample was a surprise. One slow run, as on a busy machine, moves the factor only a little.
  bool learn(double measured, double predicted) {
    constexpr double kLeastFactor = 1.0 / 64;
    if (!(predicted > 0)) return false;
    const double sample = std::max(measured / predicted, kLeastFactor);
    const double before = factor_or(0);
    const double change = sample / factor_or(1);
    const bool is_surprise = change > kTolerance || change < 1 / kTolerance;
    const double most = was_surprised_.load(std::memory_order_relaxed) ? 2 : 1.1;
    const double after = before > 0 ? before * std::sqrt(std::clamp(change, 0.25, most)) : sample;
    factor_.store(static_cast<float>(after), std::memory_order_relaxed);
    was_surprised_.store(is_surprise, std::memory_order_relaxed);
    return is_surprise;
  }

  /// An error up to this factor is no reason to think again.
  static constexpr double kTolerance = 1.4;

 private:
  std::atomic<float> factor_{0};
  std::atomic<std::uint32_t> runs_{0};
  std::atomic<bool> was_surprised_{false};
};

/// One T for each factor of 4 in time, from a microsecond to several seconds.
template <class T>
class ByDuration {
 public:
  T& operator[](double seconds) {
    const auto microseconds = static_cast<std::uint64_t>(std::clamp(seconds * 1e6, 0.0, 1e9));
    return classes_[std::min<std::size_t>(std::bit_width(microseconds) / 2, classes_.size() - 1)];
  }

 private:
  std::array<T, 12> classes_;
};

}  // namespace weft::runtime
