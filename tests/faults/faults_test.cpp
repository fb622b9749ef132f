// Whichever call of a run fails, the run gives an error or the right answer, leaks nothing, and the next run works.

#include <gmock/gmock.h>

#include "../compiler/harness.hpp"
#include "compile/devices.hpp"
#include "failing_driver.hpp"
#include "runtime/device.hpp"
#include "runtime/pool.hpp"

namespace weft::tests {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

constexpr const char* kForms = R"(
  def main(x: i64[n]) =
    let kept = filter(v => v % 3 != 0, x)
    let bins = histogram((+), 0, 101, kept, scan((+), 0, kept))
    in (loop a = bins for _ < 3 do rotate(1, a) + sum(a) % 7, sort(kept)[:5]))";
constexpr const char* kNests = R"(
  def main(x: i64[n]) =
    let rows = map(k => sum(sort(filter(v => v > k, x[:50]))[:0]) + len(unique(x[:k])), x[:20])
    in (rows, flat_map(k => iota(k % 4), x[:3000])))";
constexpr const char* kRecursion = R"(
  def halves(a: i64[n]) -> i64[_] =
    if n < 2 then a else let (p, q) = partition(v => v < a[n / 2], a) in
    if len(p) == 0 then a[:1] else concat(halves(p), halves(q))
  def main(x: i64[n]) = halves(x))";
constexpr const char* kStencil = R"(
  def main(x: i64[n]) =
    let a = loop a = x for _ < 2 do stencil(at => at(-1) + at(1), clamp, a)
    in (a, sum(a), x[a[5] % 50]))";

/// One program, its input and its answer.
class Subject {
 public:
  Subject(const char* source, const compile::Options& options)
      : arguments_{sawtooth({200'000})},
        expected_(Compiled(source, {.device = "interp"})(arguments_)),
        program_(source, options) {}

  /// The message of the error, if there is one. `stop` is called as soon as the run has ended.
  std::string run(const std::function<void()>& stop = [] {}) const {
    try {
      const Data results = program_(arguments_);
      stop();
      EXPECT_EQ(difference(expected_, results), "");
      return "";
    } catch (const Error& error) {
      stop();
      return error.what();
    } catch (const std::bad_alloc&) {
      stop();
      return "out of memory";
    }
  }

  /// Tries with the first call failing, then the second, until a run makes too few. Returns how many gave errors.
  int fail_each(const std::function<void(std::int64_t)>& start, const std::function<bool()>& stop) const {
    int errors = 0;
    bool came = true;
    for (std::int64_t call = 0; came; ++call) {
      SCOPED_TRACE(call);
      const std::function<void()> note_whether_it_came = [&] { came = stop(); };
      runtime::reset_pool_statistics();
      start(call);
      const std::string error = run(note_whether_it_came);
      errors += error.empty() ? 0 : 1;
      EXPECT_THAT(error, AnyOf("", HasSubstr("memory"), HasSubstr("injected")));
      program_->wait();
      EXPECT_EQ(runtime::pool_statistics().live_bytes, 0) << error;
      runtime::reset_pool_statistics();
      EXPECT_EQ(run(), "") << "after " << error;
    }
    return errors;
  }

 private:
  Data arguments_;
  Data expected_;
  Compiled program_;
};

int fail_each_array(const Subject& subject) {
  std::int64_t chosen = 0;
  return subject.fail_each([&](std::int64_t call) { runtime::reset_pool_statistics({.failing = chosen = call}); },
                           [&] { return runtime::pool_statistics().allocations > chosen; });
}

class OnTheHost : public testing::TestWithParam<const char*> {};

TEST_P(OnTheHost, EachArrayMayFindMemoryShort) {
  for (const int threads : {1, 3}) EXPECT_GT(fail_each_array(Subject(GetParam(), {"cpu", threads})), 0);
}

TEST_P(OnTheHost, EachUseOfTheHeapInAWarmRunMayFail) {
  for (const int threads : {1, 3}) {
    const Subject subject(GetParam(), {"cpu", threads});
    ASSERT_EQ(subject.run(), "");
    EXPECT_GT(subject.fail_each([](std::int64_t call) { heap_countdown().start(call); },
                                [] { return heap_countdown().stop(); }),
              0);
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, OnTheHost, testing::Values(kForms, kNests, kRecursion, kStencil));

class OneDevice : public runtime::Machine {
 public:
  explicit OneDevice(drivers::Driver& real) : driver(real), device(driver) {}

  runtime::Device& find(const std::string& /*name*/, const SitePtr& /*site*/, std::string_view /*origin*/) override {
    return *device;
  }
  std::vector<runtime::Device*> candidates() override { return {}; }
  const runtime::Model& host_model(int threads) override { return real_.host_model(threads); }
  const runtime::Model& device_model(const runtime::Device& which) override { return real_.device_model(which); }
  double time(const runtime::HostLaunch& launch, const std::function<void()>& work) override {
    return real_.time(launch, work);
  }
  void warn(const drivers::DeviceError& failure) override {
    ADD_FAILURE() << "work left a device that was asked for: " << failure.what();
  }

  FailingDriver driver;
  std::optional<runtime::Device> device;

 private:
  runtime::Machine& real_ = compile::this_machine();
};

class OnADevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const drivers::Discovery& found = drivers::discover(drivers::Dialect::OpenCl);
    if (found.drivers.empty()) GTEST_SKIP() << found.absence;
    machine.emplace(*found.drivers.front());
  }

  compile::Options options() { return {.device = "opencl", .machine = &*machine}; }

  std::optional<OneDevice> machine;
};

TEST_P(OnADevice, EachCallOfTheDriverMayFail) {
  FailingDriver& driver = machine->driver;
  {
    const Subject subject(GetParam(), options());
    EXPECT_GT(subject.fail_each([&](std::int64_t call) { driver.countdown.start(call); },
                                [&] { return driver.countdown.stop(); }),
              0);
  }
  machine->device.reset();
  EXPECT_EQ(driver.blocks, 0);
}

TEST_P(OnADevice, EachArrayMayFindMemoryShort) { EXPECT_GT(fail_each_array(Subject(GetParam(), options())), 0); }

INSTANTIATE_TEST_SUITE_P(Faults, OnADevice, testing::Values(kForms, kStencil));

}  // namespace
}  // namespace weft::tests
