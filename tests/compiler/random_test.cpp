// Random programs must do on the CPU what they do on the interpreter. WEFT_RANDOM_PROGRAMS sets how many are tried,
// WEFT_RANDOM_SECONDS when to stop sooner, and WEFT_RANDOM_SEED the seed of the first.

#include <gtest/gtest.h>

#include <csignal>

#include "random_programs.hpp"
#include "runtime/pool.hpp"

namespace weft::tests {
namespace {

// GoogleTest runs suites with this ending first, while it is still safe to fork.
TEST(RandomProgramsDeathTest, RunOnTheCpuAsOnTheInterpreter) {
  try_random_programs([](Sample&) {});
}

TEST(RandomProgramsDeathTest, MeanTheSameWhenFlattened) {
  try_random_programs([](Sample& sample) {
    constexpr std::int64_t kLargestSize = 9;
    sample.flattened = true;
    sample.options = {.device = "interp"};
    for (Sizes& sizes : sample.runs) {
      for (std::int64_t& size : sizes)
        size %= sample.rounds ? 2 : kLargestSize + 1;  // Regrouping would change how it rounds.
    }
  });
}

// Only the forked trials may start a driver, so the device is named rather than discovered.
TEST(RandomProgramsDeathTest, RunOnADeviceAsOnTheInterpreter) {
  const char* device = std::getenv("WEFT_RANDOM_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  if (device == nullptr) GTEST_SKIP() << "WEFT_RANDOM_DEVICE names no device";
  try_random_programs([&](Sample& sample) {
    constexpr std::int64_t kLargestSize = 300;
    sample.options.device = device;
    sample.runs.resize(3);
    for (Sizes& sizes : sample.runs) {
      const bool is_large = std::max(sizes[0], sizes[1]) > kLargestSize;
      for (std::int64_t& size : sizes) size %= sample.rounds ? 2 : is_large ? 40 : kLargestSize + 1;
    }
  });
}

TEST(RandomProgramsDeathTest, GuardsCatchAStrayAccess) {
  using Guard = runtime::PoolTrial::Guard;
  const auto write_at = [](Guard guard, std::int64_t position) {
    runtime::reset_pool_statistics({.guard = guard});
    const runtime::StorageRef storage = runtime::try_allocate(100);
    *static_cast<volatile std::byte*>(storage->data + position) = std::byte{1};
  };
  EXPECT_EXIT(write_at(Guard::End, 128), testing::KilledBySignal(SIGSEGV), "");
  EXPECT_EXIT(write_at(Guard::Start, -1), testing::KilledBySignal(SIGSEGV), "");
  EXPECT_DEATH(write_at(Guard::End, 100), "outside an array");
}

TEST(RandomProgramsDeathTest, LoopsWithNoTripsReadNothing) {
  for (const char* body : {"stencil(at => at(n), clamp, in0)", "stencil(at => at(-n), clamp, in0)",
                           "[in0[min(i + n, n - 1)] + in0[i / n] for i < n]", "[sum(in0[i - i:][:1]) for i < n]",
                           "[reverse(in0[:i + 1])[i] for i < n]", "[in0[:i + 1][0] for i < n]",
                           "map(_ => stencil(at => at(n + 1), clamp, in0), iota(m))"}) {
    const Sample sample{.body = {.text = body},
                        .inputs = {{"in0", {ScalarType::I32, {{"n"}}}}},
                        .options = {.device = "cpu"},
                        .runs = {{0, 1, 0}, {3, 1, 0}}};
    EXPECT_EQ(try_sample(sample).verdict, Verdict::Agrees) << report_on(sample);
  }
}

}  // namespace
}  // namespace weft::tests
