// The CUDA driver's own code, on the stand-in of tests/cuda.

#include <dlfcn.h>

#include <functional>
#include <iostream>
#include <utility>

#include "../cuda/control.hpp"
#include "../cuda/failure.hpp"
#include "drivers/cuda_api.hpp"
#include "drivers/interop.hpp"
#include "fixture.hpp"

namespace weft::drivers {
namespace {

using stand_in::Code;

#define STAND_IN(function) reinterpret_cast<decltype(function)*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #function))

void inject(const char* function, Code code, int skipped = 0) {
  STAND_IN(stand_in_inject)(function, static_cast<int>(code), skipped);
}
int calls(const char* function) { return STAND_IN(stand_in_calls)(function); }
int kernels_run() { return STAND_IN(stand_in_kernels_run)(); }

/// Long enough to go through each pinned slot more than once.
constexpr std::size_t kLong = 2'500'000;
constexpr const char* kAdd = "a[group * size + item] += n;";

class StandIn : public DriverTest {
 protected:
  void SetUp() override {
    if (dlopen("libcuda.so.1", RTLD_NOW) == nullptr || STAND_IN(stand_in_calls) == nullptr) {
      GTEST_SKIP() << "the stand-in driver is not in LD_LIBRARY_PATH";
    }
  }

  /// Runs it in a new process that has not yet looked for devices, and matches the Error or the text that it gives.
  static void expect_alone(const std::function<std::string()>& work, const std::string& pattern) {
    const auto report = [&] {
      try {
        std::cerr << work();
      } catch (const Error& error) {
        std::cerr << error.what();
      }
      std::exit(testing::Test::HasFailure() ? 1 : 0);
    };
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(report(), testing::ExitedWithCode(0), pattern);
  }

  static void expect_discovery(const char* variable, const char* value, const std::string& pattern) {
    const auto list = [&] {
      setenv(variable, value, 1);
      std::string text = discover(Dialect::Cuda).absence;
      for (const Driver* found : discover(Dialect::Cuda).drivers) text += found->properties().name + ";";
      return text;
    };
    expect_alone(list, pattern);
  }

  void expect_fault(const std::string& body, const std::string& pattern) {
    const auto run = [&] {
      use(Dialect::Cuda);
      const Memory numbers = put(Numbers(7));
      launch(*build(body), numbers, Memory::None, 0, {1, 4, 24});
      get(numbers, 1);
      return "no fault";
    };
    expect_alone(run, pattern);
  }
};

TEST_F(StandIn, EachWayOfMissingHasItsReason) {
  expect_discovery("WEFT_CUDA_LIBRARY", "/no/libcuda.so", "^libcuda.so.1 could not be loaded from WEFT_CUDA_LIBRARY");
  expect_discovery("WEFT_CUDA_LIBRARY", "libm.so.6", "^libm.so.6 is too old: it has no cu");
  expect_discovery("WEFT_NVRTC_LIBRARY", "/no/libnvrtc.so", "^the CUDA toolkit's libnvrtc could not be loaded");
  expect_discovery("STAND_IN_DEVICES", "", "^the NVIDIA driver finds no device$");
  expect_discovery("STAND_IN_DEVICES", "61", "^Stand-in 61 is sm_61, which is too old for NVRTC 13.1$");
  expect_discovery("STAND_IN_VERSION", "10020", "too old: it is for CUDA 10.2, and Weft needs 11.2$");
}

TEST_F(StandIn, NvrtcMustNotBeNewerThanTheDriver) {
  const auto older_driver = [] {
    setenv("STAND_IN_VERSION", "12040", 1);
    setenv("WEFT_NVRTC_LIBRARY", "libnvrtc.so.13", 1);
    return discover(Dialect::Cuda).absence;
  };
  expect_alone(older_driver, "too old: it is for CUDA 12.4, and NVRTC 13.1 needs 13.0$");
  // The second device would need PTX.
  expect_discovery("STAND_IN_VERSION", "13000", "^cuda:0;$");
}

TEST_F(StandIn, DevicesKeepTheirNumbersBesideOneThatIsTooOld) {
  expect_discovery("STAND_IN_DEVICES", "52 86 89", "^cuda:1;cuda:2;$");
}

TEST_F(StandIn, DiscoveryMakesNoContextAndAFailedOneIsTriedAgain) {
  const auto run = [&] {
    use(Dialect::Cuda);
    EXPECT_EQ(calls("cuDevicePrimaryCtxRetain"), 0);
    inject("cuDevicePrimaryCtxRetain", Code::CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_THAT([&] { put({1}); }, fails_with("cuda:0: cuDevicePrimaryCtxRetain failed with CUDA_ERROR_OUT_OF_MEMORY"));
    return std::to_string(get(put({7}), 1)[0]);
  };
  expect_alone(run, "^7$");
}

TEST_F(StandIn, CopiesWorkWithoutPinnedMemory) {
  const auto run = [&] {
    use(Dialect::Cuda);
    const Numbers numbers = count_from(0, kLong);
    inject("cuMemHostAlloc", Code::CUDA_ERROR_OUT_OF_MEMORY);
    const Memory memory = put(numbers);
    inject("cuMemHostAlloc", Code::CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_TRUE(get(memory, kLong) == numbers);
    return std::to_string(calls("cuLaunchHostFunc"));
  };
  expect_alone(run, "^0$");
}

TEST_F(StandIn, FaultsOfKernelsAreReported) {
  expect_fault("a[8] = 1;", "cuda:0: .* CUDA_ERROR_ILLEGAL_ADDRESS \\(700\\): an access out of bounds");
  expect_fault("a[7] = 1;", "a write outside an allocation");
  expect_fault("a[-1] = 1;", "a write outside an allocation");
  expect_fault("room[item] = 1;", "a write outside shared memory");
  expect_fault("*(long*)((char*)a + 4) = 1;", "a misaligned access");
  expect_fault("if (item < 2) BARRIER;", "a barrier that only some threads reach");
  expect_fault("if (item < 2) BARRIER; else BARRIER;", "a barrier that only some threads reach");
}

TEST_F(StandIn, FreeingMemoryThatIsInUseIsReported) {
  const auto run = [&] {
    use(Dialect::Cuda);
    const Memory numbers = driver->allocate(8);
    launch(*build(kAdd), numbers, Memory::None, 1, {});
    driver->free(numbers);
    driver->record(Queue::Compute);
    return "no fault";
  };
  expect_alone(run, "memory was freed while a queued command uses it");
}

class StandInDevice : public StandIn {
 protected:
  void SetUp() override {
    StandIn::SetUp();
    if (IsSkipped()) return;
    ASSERT_EQ(discover(Dialect::Cuda).absence, "");
    use(Dialect::Cuda);
  }
};

TEST_F(StandInDevice, PropertiesComeFromTheDevice) {
  const Properties& properties = driver->properties();
  EXPECT_EQ(properties.model, "Stand-in 90");
  EXPECT_EQ(properties.driver_version, "CUDA 13.1");
  EXPECT_EQ(properties.compute_units, 2);
  EXPECT_EQ(properties.clock_megahertz, 1500);
  EXPECT_EQ(properties.local_bytes, 99 << 10);
}

TEST_F(StandInDevice, TheCallersContextIsPutBack) {
  const cuda::Api& api = cuda::api();
  cuda::CUcontext own = nullptr;
  cuda::CUcontext popped = nullptr;
  api.cuDevicePrimaryCtxRetain(&own, 1);
  api.cuCtxPushCurrent(own);
  EXPECT_EQ(get(put({4}), 1), Numbers{4});
  EXPECT_THROW(driver->copy(Memory::None, 0, Memory::None, 8, 8), Error);
  EXPECT_EQ(api.cuCtxPopCurrent(&popped), cuda::CUDA_SUCCESS);
  EXPECT_EQ(popped, own);
  EXPECT_NE(api.cuCtxPopCurrent(&popped), cuda::CUDA_SUCCESS);
}

TEST_F(StandInDevice, ADeviceNewerThanNvrtcRunsPtxInMemoryOfItsOwn) {
  const Memory foreign = put({1});
  Driver* const first = std::exchange(driver, discover(Dialect::Cuda).drivers.at(1));
  const auto add = build(kAdd);
  const Memory numbers = put({1});
  launch(*add, numbers, Memory::None, 2, {});
  EXPECT_EQ(get(numbers, 1), Numbers{3});
  EXPECT_THAT([&] { launch(*add, foreign, Memory::None, 2, {}); },
              fails_with("cuda:1", "no allocation of this device"));
  driver = first;
  EXPECT_EQ(get(foreign, 1), Numbers{1});
}

TEST_F(StandInDevice, LaunchesBeyondTheLimitsAreErrors) {
  const auto add = build(kAdd);
  const Memory numbers = put({0});
  const auto launching = [&](Grid grid) { return [&, grid] { launch(*add, numbers, Memory::None, 0, grid); }; };
  EXPECT_THAT(launching({1L << 31}), fails_with("the grid's size"));
  EXPECT_THAT(launching({(1L << 32) + 1}), fails_with("the grid's size"));
  EXPECT_THAT(launching({1, 1, driver->properties().local_bytes + 1}), fails_with("too much shared memory"));

  std::string parameters = "long p";
  const std::vector<Argument> arguments(driver->properties().argument_bytes / 8 + 1);
  for (std::size_t i = 1; i < arguments.size(); ++i) parameters += ", long";
  const auto wide = driver->build("extern \"C\" __global__ void wide(" + parameters + ") {}", "wide");
  EXPECT_THAT([&] { driver->launch(*wide, arguments, {}); }, fails_with("too many bytes of parameters"));
}

TEST_F(StandInDevice, AChosenBlockSuitsTheKernelAndTheGrid) {
  const std::string text = R"(extern "C" __global__ void __launch_bounds__(48) count(long* total) { ++*total; })";
  Interop& interop = *driver->interop();
  const auto kernel = interop.build_external({text, "count"});
  const auto threads_in = [&](const ExternalGrid& grid) {
    const Memory total = put({0});
    interop.launch_external(*kernel, std::vector<ExternalArgument>{{Passed::Pointer, pointer(total).bits}}, grid);
    return get(total, 1)[0];
  };
  EXPECT_EQ(threads_in({1, {512, 1, 1}}), 512);
  EXPECT_EQ(threads_in({2, {32, 65536, 1}}), 32 * 65536);
  EXPECT_EQ(threads_in({3, {1, 32, 65536}}), 32 * 65536);
  EXPECT_THAT([&] { threads_in({1, {512, 1, 1}, {{64, 1, 1}}}); }, fails_with("the block's size"));
}

TEST_F(StandInDevice, AMissingEntryPointIsAnError) {
  EXPECT_THAT([&] { driver->build("__global__ void mangled() {}", "mangled"); },
              fails_with("cuModuleGetFunction failed with CUDA_ERROR_NOT_FOUND"));
}

TEST_F(StandInDevice, LongCopiesWaitForNoKernel) {
  const Numbers input = count_from(0, kLong);
  Numbers output(kLong);
  const Memory busy = put({0});
  const Memory other = allocate(kLong);
  const int before = kernels_run();
  launch(*build(kAdd), busy, Memory::None, 1, {});
  driver->upload(Queue::Upload, other, 0, input.data(), kLong * 8);
  driver->wait(Queue::Download, *driver->record(Queue::Upload));
  driver->download(Queue::Download, output.data(), other, 0, kLong * 8);
  EXPECT_EQ(output.back(), 0) << "the caller was held up";
  driver->record(Queue::Download)->wait();
  EXPECT_TRUE(output == input);
  EXPECT_EQ(kernels_run(), before);
  EXPECT_EQ(get(busy, 1), Numbers{1});
}

TEST_F(StandInDevice, ShortCopiesHoldUpNobodyAndWakeNoThread) {
  const Memory numbers = put({0});
  const std::pair before(kernels_run(), calls("cuLaunchHostFunc"));
  Numbers number = {5};
  Numbers sum(1);
  driver->upload(Queue::Compute, numbers, 0, number.data(), 8);
  launch(*build(kAdd), numbers, Memory::None, 1, {});
  driver->download(Queue::Compute, sum.data(), numbers, 0, 8);
  EXPECT_EQ(std::pair(kernels_run(), calls("cuLaunchHostFunc")), before);
  driver->record(Queue::Compute)->wait();
  EXPECT_EQ(sum, Numbers{6});
}

TEST_F(StandInDevice, AQueueThatDoesNotWaitSeesOldData) {
  const Memory numbers = put({1});
  launch(*build(kAdd), numbers, Memory::None, 1, {});
  Numbers early(1);
  driver->download(Queue::Download, early.data(), numbers, 0, 8);
  driver->record(Queue::Download)->wait();
  EXPECT_EQ(early, Numbers{1});
  EXPECT_EQ(get(numbers, 1), Numbers{2});
}

TEST_F(StandInDevice, ACopyThatFailsHalfwayLeavesNothingQueued) {
  const Memory numbers = put(count_from(1, kLong));
  Numbers output(kLong);
  inject("cuMemcpyDtoHAsync_v2", Code::CUDA_ERROR_INVALID_VALUE, 2);
  EXPECT_THAT([&] { driver->download(Queue::Compute, output.data(), numbers, 0, kLong * 8); },
              fails_with("cuMemcpyDtoHAsync failed"));
  const Numbers when_it_failed = output;
  EXPECT_TRUE(get(numbers, kLong) == count_from(1, kLong));
  EXPECT_TRUE(output == when_it_failed);
}

TEST_F(StandInDevice, AModuleIsUnloadedOnlyAfterItsLaunches) {
  const Memory numbers = put({0});
  const auto kept = build(kAdd);
  const int before = calls("cuModuleUnload");
  {
    const auto add = build(kAdd);
    for (int i = 0; i < 3; ++i) launch(*add, numbers, Memory::None, 1, {});
  }
  const auto early = build(kAdd);
  EXPECT_EQ(calls("cuModuleUnload"), before);
  EXPECT_EQ(get(numbers, 1), Numbers{3});
  const auto late = build(kAdd);
  EXPECT_EQ(calls("cuModuleUnload"), before + 1);
}

TEST_F(StandInDevice, EventsAreUsedAgain) {
  driver->record(Queue::Compute);
  const int before = calls("cuEventCreate");
  for (int i = 0; i < 100; ++i) driver->wait(Queue::Upload, *driver->record(Queue::Compute));
  EXPECT_EQ(calls("cuEventCreate"), before);
}

TEST_F(StandInDevice, OnlyLackOfRoomIsNone) {
  inject("cuMemAlloc_v2", Code::CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(driver->allocate(8), Memory::None);
  inject("cuMemAlloc_v2", Code::CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_THAT([&] { driver->allocate(8); },
              fails_with("cuda:0: cuMemAlloc failed with CUDA_ERROR_LAUNCH_FAILED (719)"));
  inject("cuMemAlloc_v2", Code{12345});
  EXPECT_THAT([&] { driver->allocate(8); }, fails_with("cuMemAlloc failed with an unknown code (12345)"));
}

}  // namespace
}  // namespace weft::drivers
