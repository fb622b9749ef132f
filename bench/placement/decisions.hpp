#pragma once

#include "tuning/trial.hpp"

namespace weft::bench {

/// What placement itself costs, in seconds.
struct DecisionTimes {
  // For each kernel: choosing its threads, timing it and learning from that.
  std::vector<double> same_sizes;
  std::vector<double> new_sizes;
  // For each program, with devices to choose from.
  std::vector<double> known_call;
  std::vector<double> look_ahead;

  /// Adds those of the script's `main`. `devices` may be empty.
  void measure(const text::Script& script, const tuning::Data& inputs, const std::vector<std::string>& devices);
};

}  // namespace weft::bench
