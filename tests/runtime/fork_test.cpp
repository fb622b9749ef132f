#include "support/fork.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "runtime/storage.hpp"
#include "runtime/streak.hpp"
#include "runtime/threads.hpp"

namespace weft::runtime {
namespace {

/// A child that hangs is ended by the alarm, and fails.
bool holds_in_child(const std::function<bool()>& test) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(test() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

/// It returns only if that many threads run at once.
bool threads_meet(int count) {
  std::atomic<int> arrived = 0;
  Threads(count).run_tasks(count, [&](int) {
    for (++arrived; arrived < count;) std::this_thread::yield();
  });
  return arrived == count;
}

TEST(Fork, ChildAndGrandchildHaveThreadsOfTheirOwn) {
  ASSERT_TRUE(threads_meet(3));
  EXPECT_TRUE(holds_in_child([] {
    return threads_meet(3) && holds_in_child([] { return forks_since_loading() == 2 && threads_meet(3); }) &&
           threads_meet(3);
  }));
  EXPECT_TRUE(threads_meet(3));
}

TEST(Fork, ChildFindsNoLockTakenWhileOtherThreadsWork) {
  const auto work = [] {
    std::atomic<int> allocated = 0;
    Threads(2).run_workers(2, [&](int) { allocated += try_allocate(std::size_t{4} << 20) ? 1 : 0; });
    return allocated == 2;
  };
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) work();
  });
  for (int round = 0; round < 50; ++round) ASSERT_TRUE(holds_in_child(work));
}

TEST(Fork, ChildFindsNoLockOfPlacementTaken) {
  const Datum array{.scalar = {ScalarType::U8}, .rank = 1, .storage = try_allocate(8), .sizes = {8}};
  Streak streak;
  TransferLog log(false);
  const auto work = [&] {
    streak.begin_call({&array, 1}, nullptr);
    log.add_upload("cuda:0", 8);
    streak.end_call({&array, 1}, {}, nullptr);
    return lock_devices().owns_lock() && log.counts().uploads > 0;
  };
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) work();
  });
  for (int round = 0; round < 50; ++round) ASSERT_TRUE(holds_in_child(work));
}

}  // namespace
}  // namespace weft::runtime
