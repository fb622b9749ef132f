// Random programs must do on several processes what they do on the interpreter.

#include <gtest/gtest.h>

#include "../compiler/random_programs.hpp"
#include "processes.hpp"

namespace weft::tests {
namespace {

/// The seed chooses the number of processes, how arrays arrive and leave, and what is large.
void distribute(Sample& sample) {
  Dice dice(sample.seed);
  const int processes = 2 + dice.below(2);
  cluster::Distribution distribution{.split_from = dice.pick<int>({0, 0, 4, 30}), .leaves_as_blocks = !dice.one_in(4)};
  constexpr int kMostArguments = 32;
  for (int k = 0; k < kMostArguments; ++k) distribution.arrives_as_block.push_back(!dice.one_in(4));
  sample.runner = [=](const ir::Module& module, const compile::Options& options) -> Sample::Runner {
    const auto program = std::make_shared<OnProcesses>(module, processes, options, distribution);
    return [program](const Data& arguments) { return (*program)(arguments); };
  };
  sample.options.threads = 1;
  sample.runs.resize(std::min<std::size_t>(sample.runs.size(), 4));
  constexpr std::int64_t kLargestSize = 13;
  for (Sizes& sizes : sample.runs) {
    for (std::int64_t& size : sizes) size %= sample.rounds ? 2 : kLargestSize + 1;  // Regrouping changes how it rounds.
  }
}

TEST(DistributedRandomProgramsDeathTest, MeanTheSameOnTheInterpreter) {
  try_random_programs(
      [](Sample& sample) {
        distribute(sample);
        sample.options.device = "interp";
      },
      30);
}

TEST(DistributedRandomProgramsDeathTest, MeanTheSameOnTheCpu) { try_random_programs(distribute, 5); }

}  // namespace
}  // namespace weft::tests
