// What driver.hpp promises, for each dialect.

#include <bit>
#include <cmath>
#include <thread>

#include "drivers/opencl_api.hpp"
#include "fixture.hpp"

namespace weft::drivers {
namespace {

class Contract : public DriverTest, public testing::WithParamInterface<Dialect> {
 protected:
  void SetUp() override { use(GetParam()); }
};

/// Shared, because PoCL takes a second over each new text.
constexpr const char* kAdd = "const long i = group * size + item; a[i] += b ? b[i] : n;";

TEST_P(Contract, DevicesAreNumberedAndDescribed) {
  int number = 0;
  for (const Driver* found : discover(GetParam()).drivers) {
    const Properties& properties = found->properties();
    EXPECT_EQ(properties.name, (GetParam() == Dialect::Cuda ? "cuda:" : "opencl:") + std::to_string(number++));
    EXPECT_EQ(properties.dialect, GetParam());
    EXPECT_NE(properties.model, "");
    EXPECT_NE(properties.driver_version, "");
    EXPECT_GE(properties.largest_group, 16);
    EXPECT_GE(properties.most_groups, 65535);
    EXPECT_GE(properties.local_bytes, 16384);
    EXPECT_GE(properties.argument_bytes, 1024);
    EXPECT_GT(properties.largest_allocation, 0);
    EXPECT_LE(properties.largest_allocation, properties.memory_bytes);
  }
}

TEST_P(Contract, CopiesHonourOffsets) {
  const Memory from = put({1, 2, 3, 4});
  const Memory to = put({0, 0, 0, 0, 0});
  const std::int64_t nine = 9;
  driver->copy(to, 24, from, 8, 16);
  driver->upload(Queue::Compute, to, 8, &nine, 8);
  Numbers tail(4);
  driver->download(Queue::Compute, tail.data(), to, 8, 32);
  driver->record(Queue::Compute)->wait();
  EXPECT_EQ(tail, (Numbers{9, 0, 2, 3}));
}

TEST_P(Contract, LongCopiesArriveWhole) {
  const Numbers numbers = count_from(7, 3'000'001);
  EXPECT_TRUE(get(put(numbers), numbers.size()) == numbers);
}

TEST_P(Contract, AnUploadSeesTheDownloadBeforeIt) {
  if (GetParam() == Dialect::OpenCl) GTEST_SKIP() << "OpenCL may read the host's bytes at once";
  for (const int count : {2, 100'000}) {
    Numbers between(count);
    const Memory from = put(count_from(5, between.size()));
    const Memory to = allocate(2);
    driver->download(Queue::Download, between.data(), from, 0, between.size() * 8);
    driver->wait(Queue::Upload, *driver->record(Queue::Download));
    driver->upload(Queue::Upload, to, 0, between.data(), 16);
    driver->wait(Queue::Compute, *driver->record(Queue::Upload));
    EXPECT_EQ(get(to, 2), (Numbers{5, 6}));
  }
}

TEST_P(Contract, TheLastDownloadToAPlaceWins) {
  const std::size_t count = 100'000;
  const Memory ones = put(Numbers(count, 1));
  const Memory twos = put(Numbers(count, 2));
  Numbers numbers(count);
  driver->download(Queue::Download, numbers.data(), twos, 0, 24);
  driver->download(Queue::Download, numbers.data(), ones, 0, count * 8);
  driver->download(Queue::Download, &numbers[1], twos, 0, 8);
  driver->record(Queue::Download)->wait();
  numbers.resize(3);
  EXPECT_EQ(numbers, (Numbers{1, 2, 1}));
}

TEST_P(Contract, AnEventCoversTheDownloadsThatItsQueueWaitedFor) {
  Numbers numbers(50);
  const Memory from = put(count_from(1, numbers.size()));
  for (std::size_t i = 0; i < numbers.size(); ++i) driver->download(Queue::Download, &numbers[i], from, i * 8, 8);
  driver->wait(Queue::Compute, *driver->record(Queue::Download));
  driver->record(Queue::Compute)->wait();
  EXPECT_EQ(numbers, count_from(1, numbers.size()));
}

TEST_P(Contract, ArgumentsAreMemoryNullOrScalars) {
  const auto add = build(kAdd);
  const Memory sums = put(count_from(0, 8));
  launch(*add, sums, Memory::None, 1ULL << 40, {2, 4});
  launch(*add, sums, put(Numbers(8, 3)), 0, {2, 4});
  launch(*add, sums, Memory::None, 1, {0, 4});
  EXPECT_EQ(get(sums, 8), count_from((1LL << 40) + 3, 8));
}

TEST_P(Contract, GroupsHaveAllTheLocalMemoryThatIsReported) {
  const auto reverse = build(
      "room[n - 1 - item] = a[group * size + item]; BARRIER;"
      "a[group * size + item] = room[n - size + item];");
  const Memory numbers = put(count_from(0, 8));
  // NVIDIA's and AMD's OpenCL keep a few bytes, which the runtime leaves them.
  const std::int64_t bytes = driver->properties().local_bytes - (GetParam() == Dialect::OpenCl ? 64 : 0);
  launch(*reverse, numbers, Memory::None, bytes / 8, {2, 4, bytes});
  EXPECT_EQ(get(numbers, 8), (Numbers{3, 2, 1, 0, 7, 6, 5, 4}));
}

TEST_P(Contract, FloatsAreIeeeAndNotContracted) {
  const auto compute = build(
      "const float x = as_float((int)b[0]), y = as_float((int)b[1]), tiny = as_float((int)b[2]);"
      "a[0] = as_int(x * x - y); a[1] = as_int(x / y); a[2] = as_int(sqrt(y)); a[3] = as_int(tiny + tiny);");
  const auto bits = [](float value) -> std::int64_t { return std::bit_cast<std::int32_t>(value); };
  const float x = 1.1F;
  const float y = x * x;
  const Memory results = allocate(4);
  launch(*compute, results, put({bits(x), bits(y), 1}), 0, {});
  EXPECT_EQ(get(results, 4), (Numbers{0, bits(x / y), bits(std::sqrt(y)), 2}));
}

TEST_P(Contract, EventsOrderTheQueuesOfAPipeline) {
  const auto add = build(kAdd);
  const Numbers input = count_from(0, 64);
  Numbers output(input.size());
  const Memory buffers[] = {allocate(8), allocate(8)};
  EventPtr drained[2];
  for (int chunk = 0; chunk < 8; ++chunk) {
    const int side = chunk % 2;
    if (drained[side]) driver->wait(Queue::Upload, *drained[side]);
    driver->upload(Queue::Upload, buffers[side], 0, &input[chunk * 8L], 64);
    driver->wait(Queue::Compute, *driver->record(Queue::Upload));
    launch(*add, buffers[side], Memory::None, 100, {2, 4});
    driver->wait(Queue::Download, *driver->record(Queue::Compute));
    driver->download(Queue::Download, &output[chunk * 8L], buffers[side], 0, 64);
    drained[side] = driver->record(Queue::Download);
  }
  while (!drained[1]->has_passed()) std::this_thread::yield();
  EXPECT_TRUE(drained[0]->has_passed());
  EXPECT_EQ(output, count_from(100, 64));
}

TEST_P(Contract, AKernelMayEndWhileItIsQueued) {
  const Memory sums = put(count_from(0, 8));
  launch(*build(kAdd), sums, Memory::None, 5, {2, 4});
  EXPECT_EQ(get(sums, 8), count_from(5, 8));
}

TEST_P(Contract, ThreadsShareAKernel) {
  const auto add = build(kAdd);
  std::vector<std::jthread> threads;
  for (int step = 1; step <= 4; ++step) {
    threads.emplace_back([&, step, sums = put(count_from(0, 8))] {
      for (int round = 1; round <= 20; ++round) {
        launch(*add, sums, Memory::None, step, {2, 4});
        EXPECT_EQ(get(sums, 8), count_from(std::int64_t{step} * round, 8));
      }
    });
  }
}

TEST_P(Contract, NoRoomIsNone) {
  EXPECT_EQ(driver->allocate(driver->properties().largest_allocation + 1), Memory::None);
  EXPECT_EQ(driver->allocate(SIZE_MAX), Memory::None);
  EXPECT_EQ(get(put({1}), 1), Numbers{1});
}

TEST_P(Contract, FreedMemoryIsRoomAgain) {
  const std::int64_t total = driver->properties().memory_bytes;
  if (total > 1L << 30) GTEST_SKIP() << "the device is too large to fill";
  const Memory half = driver->allocate(total / 2 + 1);
  ASSERT_NE(half, Memory::None);
  EXPECT_EQ(driver->allocate(total / 2 + 1), Memory::None);
  driver->free(half);
  EXPECT_NE(allocate(total / 16 + 1), Memory::None);
}

TEST_P(Contract, MisuseIsAnErrorThatLeavesTheDeviceUsable) {
  const std::string name = driver->properties().name;
  EXPECT_THAT([&] { build("a[0] = no_such_name;"); }, fails_with(name, "test does not compile", "no_such_name"));
  const auto add = build(kAdd);
  const Memory sums = put(count_from(0, 8));
  const Grid too_wide = {1, driver->properties().largest_group + 1};
  EXPECT_THAT([&] { launch(*add, sums, sums, 0, too_wide); }, fails_with(name, "Kernel failed with", "_INVALID_"));
  EXPECT_THAT([&] { driver->copy(sums, 60, sums, 0, 8); }, fails_with(name, "_INVALID_VALUE"));
  launch(*add, sums, Memory::None, 1, {2, 4});
  EXPECT_EQ(get(sums, 8), count_from(1, 8));
}

TEST_P(Contract, TheProcessMayEndWithWorkQueuedAndHandlesHeld) {
  const auto leave = [&] {
    static std::unique_ptr<Kernel> kernel;
    static EventPtr event;
    kernel = build(kAdd);
    launch(*kernel, put(Numbers(4096)), Memory::None, 1, {512, 8});
    event = driver->record(Queue::Compute);
    std::exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "^$");
}

class OpenCl : public DriverTest {
 protected:
  void SetUp() override { use(Dialect::OpenCl); }
};

TEST_F(OpenCl, AnEventThatIsSeenToPassIsAlsoAwaited) {
  static int waits = 0;
  static const auto original = opencl::api().clWaitForEvents;
  auto& replaced = const_cast<opencl::Api&>(opencl::api()).clWaitForEvents;
  const EventPtr event = driver->record(Queue::Upload);
  replaced = [](cl_uint count, const cl_event* events) {
    ++waits;
    return original(count, events);
  };
  while (!event->has_passed()) std::this_thread::yield();
  EXPECT_EQ(waits, 1);
  event->wait();
  EXPECT_EQ(waits, 1);
  replaced = original;
}

INSTANTIATE_TEST_SUITE_P(Cuda, Contract, testing::Values(Dialect::Cuda));
INSTANTIATE_TEST_SUITE_P(OpenCl, Contract, testing::Values(Dialect::OpenCl));

}  // namespace
}  // namespace weft::drivers
