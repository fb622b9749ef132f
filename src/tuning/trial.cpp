#include "tuning/trial.hpp"

#include <algorithm>

namespace weft::tuning {

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

Data Trial::run(const Data& arguments) const {
  Data results(results_);
  program_.run(arguments, results);
  return results;
}

std::vector<runtime::TimedLaunch> Trial::typical_launches(const Data& arguments, double seconds) const {
  constexpr std::size_t kFewestRuns = 3;
  constexpr std::size_t kMostRuns = 25;
  constexpr double kLongEnough = 0.1;
  run(arguments);
  const double start = runtime::clock_seconds();
  double last_start = start;
  std::size_t runs = 0;
  for (; runs < kMostRuns && runtime::clock_seconds() < start + (runs < kFewestRuns ? kLongEnough : seconds); ++runs) {
    last_start = runtime::clock_seconds();
    run(arguments);
  }
  std::vector<runtime::TimedLaunch> all = program_.launches();
  std::erase_if(all, [&](const runtime::TimedLaunch& launch) { return launch.start < start; });
  std::vector<runtime::TimedLaunch> last = all;
  std::erase_if(last, [&](const runtime::TimedLaunch& launch) { return launch.start < last_start; });
  if (all.size() != runs * last.size()) return last;
  for (std::size_t k = 0; k < last.size(); ++k) {
    std::vector<double> times;
    for (std::size_t each = k; each < all.size(); each += last.size()) times.push_back(all[each].seconds);
    last[k].seconds = median(times);
  }
  return last;
}

}  // namespace weft::tuning
