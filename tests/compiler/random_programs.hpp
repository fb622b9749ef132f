#pragma once

#include "trial.hpp"

namespace weft::tests {

/// Tries the sample again, and says what happened, with its text and arguments.
std::string report_on(const Sample& sample);

/// Fails the current test for each sample that has a fault. WEFT_RANDOM_PROGRAMS overrides the count.
void try_random_programs(const std::function<void(Sample&)>& adjust, std::uint64_t usual_count = 150);

}  // namespace weft::tests
