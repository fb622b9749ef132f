#include "runtime/launch.hpp"

#include <gtest/gtest.h>
#include <pthread.h>

#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/pool.hpp"
#include "runtime/services.hpp"
#include "support/deep_stack.hpp"

namespace weft::runtime {
namespace {

using Slot = std::uint64_t;
using Index = std::int64_t;

/// Lets threads through once enough have arrived. Gives up after a long time rather than hang.
class Meeting {
 public:
  explicit Meeting(int expected) : missing_(expected) {}

  bool attend() {
    std::unique_lock lock(mutex_);
    --missing_;
    arrived_.notify_all();
    return arrived_.wait_for(lock, std::chrono::seconds(60), [&] { return missing_ <= 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  int missing_;
};

std::size_t own_stack_bytes() {
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  std::size_t bytes = 0;
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

TEST(Threads, SevenRunAtOnceOnLargeStacks) {
  Meeting meeting(7);
  const std::thread::id caller = std::this_thread::get_id();
  Threads(7).run_workers(7, [&](int) {
    EXPECT_TRUE(meeting.attend());
    EXPECT_TRUE(std::this_thread::get_id() == caller || own_stack_bytes() >= std::size_t{16} << 20);
  });
}

TEST(Threads, OneRunsEverythingOnTheCaller) {
  std::vector<std::thread::id> ran_on;
  Threads(1).run_tasks(3, [&](int) { ran_on.push_back(std::this_thread::get_id()); });
  EXPECT_EQ(ran_on, std::vector(3, std::this_thread::get_id()));
}

Index count_leaves(const Threads& threads, int depth) {
  std::atomic<Index> leaves = 0;
  if (depth == 0) {
    threads.run_workers(3, [&](int) { ++leaves; });
  } else {
    threads.run_tasks(2, [&](int) { on_deep_stack([&] { leaves += count_leaves(threads, depth - 1); }); });
  }
  return leaves;
}

TEST(Threads, TasksAndWorkersNest) {
  for (const int count : {1, 2, 7}) EXPECT_EQ(count_leaves(Threads(count), 10), 3 << 10);
}

TEST(Threads, ManyCallersShareOneTeam) {
  std::vector<std::jthread> callers;
  for (int k = 0; k < 6; ++k) {
    callers.emplace_back([] {
      for (int round = 0; round < 20; ++round) EXPECT_EQ(count_leaves(Threads(2), 5), 3 << 5);
    });
  }
}

TEST(Threads, AWaitingThreadHelpsFromADeepStack) {
  const Threads threads(2);
  const std::thread::id caller = std::this_thread::get_id();
  for (const auto run_inner : {&Threads::run_tasks, &Threads::run_workers}) {
    Meeting outer(2);
    Meeting inner(2);
    on_deep_stack([&] {
      threads.run_tasks(2, [&](int) {
        ASSERT_TRUE(outer.attend());
        if (std::this_thread::get_id() != caller) (threads.*run_inner)(2, [&](int) { EXPECT_TRUE(inner.attend()); });
      });
    });
  }
}

TEST(Threads, ExceptionsReachTheCaller) {
  for (const int count : {1, 2, 7}) {
    const Threads threads(count);
    const auto fail_inside = [&](int task) {
      threads.run_workers(4, [&](int worker) {
        if (task == 3 && worker == 2) throw std::range_error("inner");
      });
    };
    EXPECT_THROW(threads.run_tasks(5, fail_inside), std::range_error);
    EXPECT_EQ(count_leaves(threads, 2), 12);
  }
}

bool record_range(KernelContext* /*context*/, const Slot* /*arguments*/, Slot* results, Index begin, Index end,
                  Index chunk) {
  results[0] += begin;
  results[1] += end;
  results[2] += chunk + 1;
  return true;
}

TEST(Launch, RunsEachChunkOnce) {
  for (const int threads : {1, 2, 7}) {
    for (const Index count : {0, 1, 9, 10, 11, 1000, 1001}) {
      std::vector<Slot> expected;
      for (Index begin = 0; begin == 0 || begin < count; begin += 10) {
        expected.insert(expected.end(), {Slot(begin), Slot(std::min(begin + 10, count)), Slot(begin / 10 + 1)});
      }
      std::vector<Slot> results(expected.size());
      Launch launch(
          {.code = record_range, .results = results.data(), .result_stride = 3, .count = count, .chunk_size = 10});
      ASSERT_TRUE(launch.run(Threads(threads)));
      EXPECT_EQ(results, expected);
    }
  }
}

/// Lists the chunks in the order of their turns, after their number. The chunk arguments[0] fails instead.
bool take_turns(KernelContext* context, const Slot* arguments, Slot* results, Index /*begin*/, Index /*end*/,
                Index chunk) {
  Storage* const scratch = services::allocate(context, 100);
  if (static_cast<Slot>(chunk) == arguments[0]) {
    context->failure = {.message = 5, .details = {static_cast<Slot>(chunk)}};
    return false;
  }
  if (!services::await_turn(context, chunk)) return false;
  results[++results[0]] = chunk;
  services::pass_turn(context, chunk);
  services::release(context, scratch);
  return true;
}

TEST(Launch, TurnsGoInOrderUntilAFailureWhichLeaksNothing) {
  constexpr Slot kChunks = 500;
  for (const int threads : {1, 2, 7}) {
    for (const Slot failing : {Slot{0}, Slot{321}, kChunks}) {
      reset_pool_statistics();
      std::vector<Slot> order(kChunks + 1);
      {
        Launch launch(
            {.code = take_turns, .arguments = &failing, .results = order.data(), .count = kChunks, .chunk_size = 1});
        ASSERT_EQ(launch.run(Threads(threads)), failing == kChunks);
        if (failing == kChunks) {
          EXPECT_EQ(order[0], kChunks);
        } else {
          EXPECT_EQ(launch.failure().message, 5);
          EXPECT_EQ(launch.failure().details[0], failing);
        }
      }
      for (Slot turn = 0; turn < order[0]; ++turn) ASSERT_EQ(order[turn + 1], turn);
      EXPECT_LE(pool_statistics().allocations, static_cast<Index>(failing) + threads);
      EXPECT_EQ(pool_statistics().live_bytes, 0);
    }
  }
}

/// Returns the storage it is given twice, and a new one.
bool return_storage(KernelContext* context, const Slot* arguments, Slot* results, Index, Index, Index) {
  services::retain(nullptr);
  services::release(context, nullptr);
  services::retain(reinterpret_cast<Storage*>(arguments[0]));
  results[0] = results[1] = arguments[0];
  results[2] = reinterpret_cast<Slot>(services::allocate(context, 64));
  return services::allocate(context, -1) == nullptr && services::allocate(context, Index{1} << 60) == nullptr;
}

TEST(Launch, StorageGoesInAndComesOut) {
  reset_pool_statistics();
  std::vector<StorageRef> taken;
  {
    Slot argument = 0;
    Slot results[3] = {};
    Launch launch({.code = return_storage, .arguments = &argument, .results = results, .count = 1});
    argument = reinterpret_cast<Slot>(launch.give(try_allocate(128)));
    ASSERT_TRUE(launch.run(Threads(2)));
    for (const Slot result : results) taken.push_back(launch.take(reinterpret_cast<Storage*>(result)));
    EXPECT_FALSE(launch.take(nullptr));
  }
  EXPECT_EQ(pool_statistics().live_bytes, 128 + 64);
  EXPECT_FALSE(taken[0].is_writable());
  EXPECT_TRUE(taken[2].is_writable());
  taken.clear();
  EXPECT_EQ(pool_statistics().live_bytes, 0);
}

TEST(Launch, RecursiveKernelsGetADeepStack) {
  const KernelCode has_room = [](KernelContext* context, const Slot*, Slot*, Index, Index, Index) {
    const auto room = reinterpret_cast<Slot>(&context) - reinterpret_cast<Slot>(context->stack_limit);
    return room > Slot{100} << 20 && room < Slot{1} << 30;
  };
  for (const Index count : {1, 100}) {
    EXPECT_TRUE(Launch({.code = has_room, .count = count, .chunk_size = 1, .deep_stack = true}).run(Threads(2)));
  }
}

TEST(Launch, TracesReachTheTracer) {
  struct Total : Tracer {
    void trace(Index message, const Slot* details) noexcept override { sum += message * details[0]; }
    std::atomic<Slot> sum = 0;
  } total;
  const KernelCode trace_end = [](KernelContext* context, const Slot*, Slot*, Index, Index end, Index) {
    const auto detail = static_cast<Slot>(end);
    services::trace(context, 2, &detail);
    return true;
  };
  ASSERT_TRUE(Launch({.code = trace_end, .count = 10, .chunk_size = 1, .tracer = &total}).run(Threads(2)));
  EXPECT_EQ(total.sum, 110U);
}

bool rounds_to_nearest() {
  const volatile double tiny = 1e-30;
  return 1 + tiny == 1;
}

TEST(Launch, KernelsRoundToNearestAndTheCallerKeepsItsOwnMode) {
  const KernelCode check = [](KernelContext*, const Slot*, Slot*, Index, Index, Index) { return rounds_to_nearest(); };
  std::fesetround(FE_UPWARD);
  for (const Index count : {1, 1000}) {
    EXPECT_TRUE(Launch({.code = check, .count = count, .chunk_size = 1}).run(Threads(3)));
    EXPECT_FALSE(rounds_to_nearest());
  }
  std::fesetround(FE_TONEAREST);
}

}  // namespace
}  // namespace weft::runtime
