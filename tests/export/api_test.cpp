// Exports from C++, loaded beside one another and libweft.so.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>
#include <thread>
#include <weft/weft.hpp>

#include "../temporary_folder.hpp"

namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using weft::Array;
using weft::Val;

using OnVector = int (*)(void* context, const float* x, std::int64_t size, float** result, std::int64_t* result_size);

class ExportApi : public testing::Test {
 protected:
  void load(const weft::Export& library, const std::string& name) {
    library.write(folder.path(""));
    handles[name] = dlopen(folder.path("lib" + name + ".so").c_str(), RTLD_NOW | RTLD_GLOBAL);
    ASSERT_NE(handles[name], nullptr) << dlerror();
  }

  template <class Function>
  Function find(const std::string& name, const std::string& function) {
    return reinterpret_cast<Function>(dlsym(handles.at(name), (name + "_" + function).c_str()));
  }

  /// The error, if there is one, goes to `error`.
  std::vector<float> call(const std::string& name, const std::string& function, const std::vector<float>& x) {
    float* result = nullptr;
    std::int64_t size = 0;
    find<OnVector>(name, function)(nullptr, x.data(), std::ssize(x), &result, &size);
    error = find<const char* (*)()>(name, "last_error")();
    std::vector<float> copy(result, result + size);
    find<void (*)(const void*)>(name, "free")(result);
    return copy;
  }

  weft::testing::TemporaryFolder folder;
  std::map<std::string, void*> handles;
  std::string error;
};

std::vector<float> ramp(int size) {
  std::vector<float> x(size);
  std::iota(x.begin(), x.end(), 0.25F);
  return x;
}

TEST_F(ExportApi, TwoLibrariesAndTheJitGiveTheSameBits) {
  const auto waves = [](Array<float> x) { return weft::sin(x) * weft::exp(-x / 1e5F) + weft::sum(weft::tanh(x) / x); };
  load(weft::Export("one").add("waves", waves, {"x"}), "one");
  load(weft::Export("two", {.device = "cpu", .threads = 3}).add("waves", waves), "two");
  const std::vector<float> x = ramp(300'001);
  const weft::Buffer<float> wanted = weft::jit(waves, {.device = "cpu"})(x);
  for (const char* name : {"one", "two"}) EXPECT_TRUE(std::ranges::equal(call(name, "waves", x), wanted)) << name;
  EXPECT_THAT(folder.read("one.h"), HasSubstr("const float* x, int64_t x_size,"));
  EXPECT_THAT(folder.read("two.h"), HasSubstr("const float* arg0, int64_t arg0_size,"));

  // Its threads are still there.
  dlclose(handles["two"]);
  EXPECT_TRUE(std::ranges::equal(call("two", "waves", x), wanted));

  const pid_t child = fork();
  if (child == 0) _exit(std::ranges::equal(call("two", "waves", x), wanted) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(ExportApi, CarriesCapturedDataScriptsAndPositions) {
  const std::vector<float> table = {10, 20, 30};
  const auto look_up = [&](Array<float> x) { return weft::gather(weft::constant(table), weft::i64(x)); };
  const int line = __LINE__ - 1;
  const weft::Script script(folder.write("s.weft", "def main(x: f32[_]) = 2 * look_up(x)"), {{"look_up", look_up}});
  load(weft::Export("mixed").add("look up!", look_up).add(script), "mixed");
  EXPECT_THAT(call("mixed", "look_up", {2, 0}), testing::ElementsAre(30, 10));
  EXPECT_THAT(call("mixed", "main", {1}), testing::ElementsAre(40));
  EXPECT_THAT(call("mixed", "look_up", {3}), testing::IsEmpty());
  EXPECT_THAT(error, HasSubstr("api_test.cpp:" + std::to_string(line) + ": error: index 3 is out of bounds"));
}

TEST_F(ExportApi, CarriesForeignKernelsAndSaysThatTheyNeedNvrtc) {
  const auto step = weft::Foreign("next")
                        .opencl(weft::Source("__kernel void next(__global const float* x, __global float* y) {"
                                             "  y[get_global_id(0)] = x[get_global_id(0)] + 1; }",
                                             "next"))
                        .cuda(weft::Source("__global__ void next(const float* x, float* y) {"
                                           "  const int i = blockIdx.x * blockDim.x + threadIdx.x; y[i] = x[i] + 1; }",
                                           "next"));
  const auto next = [&](Array<float> x) { return step(weft::Grid(x.size()), x * 2.0F, weft::out<float>(x.size())); };
  load(weft::Export("own").add("next", next), "own");
  EXPECT_THAT(folder.read("own.h"), HasSubstr("NVRTC (libnvrtc.so), since it has a foreign step in CUDA"));
  const std::vector<float> result = call("own", "next", {1, 2});
  if (error.find("cannot run here") != std::string::npos) GTEST_SKIP() << error;
  EXPECT_THAT(result, testing::ElementsAre(3, 5)) << error;
}

TEST_F(ExportApi, RunsOnASmallStack) {
  const weft::Script script(folder.write(
      "s.weft", "def main(x: f32[n]) = let m = reshape((n / 300, 300), x) in flatten(matmul(m, transpose(m)))"));
  load(weft::Export("small", {.device = "cpu"}).add(script), "small");
  std::vector<float> product;
  std::function<void()> work = [&] { product = call("small", "main", std::vector<float>(90'000, 1)); };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  const auto start = [](void* given) -> void* {
    (*static_cast<std::function<void()>*>(given))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_TRUE(product == std::vector<float>(90'000, 300)) << error;
}

TEST_F(ExportApi, ForksWhileAnotherThreadCalls) {
  load(weft::Export("busy").add("twice", [](Array<float> x) { return x + x; }), "busy");
  const auto twice = find<OnVector>("busy", "twice");
  const auto release = find<void (*)(const void*)>("busy", "free");
  const auto works = [&] {
    const float x = 2;
    float* result = nullptr;
    std::int64_t size = 0;
    const bool is_right = twice(nullptr, &x, 1, &result, &size) == 0 && *result == 4;
    release(result);
    return is_right;
  };
  ASSERT_TRUE(works());
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) works();
  });
  for (int k = 0; k < 100; ++k) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(works() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0) << "fork " << k;
  }
}

TEST_F(ExportApi, RefusesWhatNoLibraryCanHold) {
  const auto step = weft::Foreign("mine").host([](weft::HostArray<float> y) { y[0] = 1; });
  const auto same = [](Val<int> x) { return x; };
  const auto refusal = [&](const weft::Export& library, const char* text) {
    EXPECT_THAT([&] { library.write(folder.path("")); }, ThrowsMessage<weft::Error>(HasSubstr(text)));
  };
  refusal(weft::Export("a").add("f", [&](Val<std::int64_t> n) { return step(weft::out<float>(n)); }),
          "'f' cannot be exported: the foreign step 'mine' calls a C++ function");
  refusal(weft::Export("a"), "has no function");
  refusal(weft::Export("a").add("f", same).add("f", same), "two functions named 'f'");
  refusal(weft::Export("a", {.device = "cuda:x"}).add("f", same), "no device 'cuda:x'");
  EXPECT_THROW(weft::Export("a").add("f", same, {"x", "y"}), weft::Error);
  EXPECT_EQ(folder.file_count(), 0);
}

}  // namespace
