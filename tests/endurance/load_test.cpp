// Many threads, calls and functions. WEFT_ENDURANCE_SCALE multiplies the counts.

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <latch>
#include <thread>

#include "../api/common.hpp"

namespace api_test {
namespace {

int scaled(int count) {
  const char* const scale = std::getenv("WEFT_ENDURANCE_SCALE");
  return count * (scale != nullptr ? std::stoi(scale) : 1);
}

/// Without the pages of files, which come in as LLVM's code is first used.
Long resident_bytes() {
  Long all = 0, resident = 0, of_files = 0;
  std::ifstream("/proc/self/statm") >> all >> resident >> of_files;
  return (resident - of_files) * sysconf(_SC_PAGESIZE);
}

/// How much the process grows over `count` steps, after a fifth as many to warm it up.
Long growth_over(int count, const std::function<void(int)>& step) {
  const int warming = count / 5;
  for (int k = 0; k < warming; ++k) step(k);
  const Long before = resident_bytes();
  for (int k = 0; k < count; ++k) step(warming + k);
  return resident_bytes() - before;
}

/// Each factor makes other kernels.
auto weighted_total(int factor) {
  return weft::jit([factor](Array<int> x) { return weft::sum(weft::i64(x) * factor); });
}

TEST(Load, SixteenThreadsCompileAndCallAtOnce) {
  constexpr int kThreads = 16;
  const Ints ones(200'000, 1);
  const auto running_totals = weft::jit([](Array<int> x) { return weft::scan(std::plus{}, 0, x); });
  std::latch start(kThreads);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      for (int round = 0; round < scaled(2); ++round) {
        // Pairs of threads need the same kernel, which one may be dropping as the other loads it.
        const int factor = 3 + thread / 2 + round % 2;
        EXPECT_EQ(weighted_total(factor)(ones), std::ssize(ones) * factor);
        EXPECT_EQ(running_totals(ones)[1000 * thread], 1000 * thread + 1);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(running_totals.statistics().traces, 1);
}

TEST(Load, AChildCallsAFunctionThatItsParentWasTracing) {
  std::latch is_tracing(1);
  std::latch has_forked(1);
  const pid_t parent = getpid();
  const auto total = weft::jit([&](Array<int> x) {
    if (getpid() == parent) {
      is_tracing.count_down();
      has_forked.wait();
    }
    return weft::sum(x);
  });
  const Ints ones(200'000, 1);
  const std::jthread tracer([&] { EXPECT_EQ(total(ones), 200'000); });
  is_tracing.wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(total(ones) == 200'000 ? 0 : 1);
  }
  has_forked.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Load, CallsLeaveMemoryFlat) {
  const auto pick =
      weft::jit([](Array<int> x, Val<Long> at) { return weft::filter([](auto v) { return v > 0; }, x + x[at]); });
  const Ints numbers = {-3, 1, 2};
  const auto call = [&](int k) {
    if (k % 100 == 0) {
      EXPECT_THAT(error_of([&] { pick(numbers, 3); }), HasSubstr("out of bounds"));
    }
    EXPECT_EQ(pick(numbers, 1)[1], 3);
  };
  EXPECT_LT(growth_over(scaled(50'000), call), 256 << 10);
}

TEST(Load, DroppedFunctionsLeaveMemoryFlat) {
  const auto compile_and_drop = [](int k) {
    const auto total = weighted_total(k + 2);
    EXPECT_EQ(total(Ints{1, 2}), 3 * (k + 2));
    EXPECT_EQ(total.statistics().kernels_compiled, 1);
  };
  // The machine code of one kernel alone takes a page.
  EXPECT_LT(growth_over(scaled(100), compile_and_drop), 384 << 10);
}

}  // namespace
}  // namespace api_test
