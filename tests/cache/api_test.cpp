#include <gmock/gmock.h>

#include <latch>
#include <thread>
#include <weft/weft.hpp>

#include "../temporary_folder.hpp"

namespace {

using testing::ElementsAre;
using testing::Pair;
using weft::Array;

/// How many kernels the function has compiled and loaded after a call.
std::pair<int, int> counts_of(const auto& function) {
  EXPECT_THAT(function(std::vector{1, 2}), ElementsAre(7, 14));
  return {function.statistics().kernels_compiled, function.statistics().kernels_loaded};
}

auto septuple() {
  return weft::jit([](Array<int> x) { return 7 * x; }, {.device = "cpu"});
}

TEST(Sharing, FunctionsWithTheSameKernelCompileItOnce) {
  const auto second = septuple();
  {
    const auto first = septuple();
    EXPECT_THAT(counts_of(first), Pair(1, 0));
    EXPECT_THAT(counts_of(second), Pair(0, 1));
  }
  EXPECT_THAT(counts_of(second), Pair(0, 1));
}

TEST(Sharing, ThreadsThatNeedAKernelAtOnceCompileItOnce) {
  constexpr int kThreads = 8;
  std::atomic<int> compiled = 0;
  std::latch all_have_it(kThreads);
  std::vector<std::jthread> threads;
  for (int k = 0; k < kThreads; ++k) {
    threads.emplace_back([&] {
      const auto function = septuple();
      compiled += counts_of(function).first;
      all_have_it.arrive_and_wait();
    });
  }
  threads.clear();
  EXPECT_EQ(compiled, 1);
}

TEST(Sharing, ADroppedKernelComesBackFromDisk) {
  const weft::testing::TemporaryFolder folder;
  setenv("WEFT_CACHE_DIR", folder.path("").c_str(), 1);
  setenv("WEFT_CACHE_SIZE", "1M", 1);
  EXPECT_THAT(counts_of(septuple()), Pair(1, 0));
  EXPECT_THAT(counts_of(septuple()), Pair(0, 1));
  setenv("WEFT_CACHE_SIZE", "0", 1);
  EXPECT_THAT(counts_of(septuple()), Pair(1, 0));
}

}  // namespace
