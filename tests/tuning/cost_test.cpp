// The values of cost formulas.

#include <gmock/gmock.h>

#include "drivers/driver.hpp"
#include "ops/groups.hpp"
#include "tuning/probes.hpp"

namespace weft::tuning {
namespace {

using runtime::Cost;
using enum runtime::Quantity;

runtime::Datum number(std::int64_t value) { return {Scalar::of_int(ScalarType::I64, value)}; }

/// All the launches of a run. Arrays have `count` elements, and `numbers` are the last arguments.
Cost cost_of(const std::string& source, std::int64_t count, const Data& numbers = {},
             const std::string& device = "cpu") {
  const text::Script script = text::Script::parse("cost.weft", source);
  Data arguments = ProbeInputs().arguments(script.entry("main"), count);
  std::copy(numbers.begin(), numbers.end(), arguments.end() - std::ssize(numbers));
  const Trial trial(script, "main", {.device = device, .threads = 1, .time_kernels = true});
  trial.run(arguments);
  Cost total;
  for (const runtime::TimedLaunch& launch : trial.program().launches()) total += launch.cost;
  return total;
}

/// The trips of a loop over `n` that takes one square root in each.
double trips_of(const std::string& loop, std::int64_t n, const std::string& definitions = "") {
  return cost_of(definitions + "\ndef main(x: f32[_], n: i64) = " + loop, 1, {number(n)})[Divide];
}

auto near(double expected, double share = 0.01) { return testing::DoubleNear(expected, share * expected); }

TEST(Cost, AMapMovesEachArrayOnce) {
  const Cost cost = cost_of("def main(x: f32[n], y: f32[n]) = x * y + x", 1 << 20);
  EXPECT_EQ(cost[Read], 8 << 20);
  EXPECT_EQ(cost[Written], 4 << 20);
  EXPECT_EQ(cost[Footprint], 12 << 20);
  EXPECT_EQ(cost[Launch], 1);
  EXPECT_EQ(cost[Fork], 1);
  EXPECT_GT(cost[Width], 8);
  EXPECT_EQ(cost[Strided] + cost[Random] + cost[Function] + cost[Divide], 0);
}

TEST(Cost, SmallWorkIsOneChunk) {
  const Cost cost = cost_of("def main(x: f32[n]) = -x", 64);
  EXPECT_EQ(cost[Width], 1);
  EXPECT_EQ(cost[Fork], 0);
}

TEST(Cost, OperationsAreCountedByKind) {
  const Cost cost = cost_of("def main(x: f32[n], a: i32[n]) = (exp(x) / x, 1000 / (a + 1))", 1 << 16);
  EXPECT_THAT(cost[IntegerDivide], near(1 << 16));
  EXPECT_GT(cost[Divide], 0);
  EXPECT_EQ(cost[Function], cost[Divide]);
}

TEST(Cost, PatternsOfAccessAreToldApart) {
  const Cost turned = cost_of("def main(a: f32[m, n]) = transpose(a)", 1'000'000);
  EXPECT_GT(turned[Strided] + turned[Hopping], 3.9e6);
  EXPECT_THAT(turned[Strided] + turned[Hopping] + turned[Read] + turned[Written], near(8e6));
  const std::string gather = "def main(x: f32[n], at: i32[n]) = gather(x, at)";
  EXPECT_THAT(cost_of(gather, 1'000'000)[Random], near(64e6));
  EXPECT_EQ(cost_of(gather, 10'000)[Random], 0);
}

TEST(Cost, NeighboursAndSmallArraysComeFromTheCache) {
  const std::string smooth = "def main(x: f32[n]) = stencil(at => at(-1) + at(0) + at(1), clamp, x)";
  EXPECT_THAT(cost_of(smooth, 1'000'000)[Read], near(4e6));
  const std::string pairs = "def main(x: f32[n]) = map(p => sum(abs(x - p)), x)";
  const Cost small = cost_of(pairs, 1 << 10);
  const Cost large = cost_of(pairs, 1 << 12);
  EXPECT_EQ(large[Read], 4 << 12);
  EXPECT_THAT(large[Arithmetic] / small[Arithmetic], near(16, 0.1));
}

TEST(Trips, OfCountedLoops) {
  EXPECT_EQ(trips_of("loop s = x[0] for _ < n do sqrt(s)", 1000), 1000);
  EXPECT_THAT(trips_of("loop s = x[0] for i < n do loop t = s for _ < i do sqrt(t)", 100), near(4950, 0.02));
  EXPECT_EQ(trips_of("loop (s, i) = (x[0], 0) while i < n do (sqrt(s), i + 3)", 1000), 334);
  EXPECT_EQ(trips_of("loop (s, i) = (x[0], n) while i >= 0 do (sqrt(s), i - 2)", 1000), 501);
  EXPECT_EQ(trips_of("loop (s, i) = (x[0], 5000) while i < n do (sqrt(s), i + 1)", 1000), 0);
}

TEST(Trips, HalvingAndDoublingGiveLogarithms) {
  EXPECT_NEAR(trips_of("loop (s, i) = (x[0], n) while i > 1 do (sqrt(s), i / 2)", 1 << 30), 30, 1);
  EXPECT_NEAR(trips_of("loop (s, i) = (x[0], 1) while i < n do (sqrt(s), 4 * i)", 1 << 30), 15, 1);
  const std::string search = R"(loop (s, low, high) = (x[0], 0, n) while low < high do
    let middle = (low + high) / 2 in if s < 1.1 then (sqrt(s), middle + 1, high) else (sqrt(s), low, middle))";
  EXPECT_NEAR(trips_of(search, 1 << 12), 13, 1);
}

TEST(Trips, OfTailRecursion) {
  const auto recursion = [](const std::string& next) {
    return "def f(s: f32, i: i64) -> f32 = if i == 0 then s else f(sqrt(s), " + next + ")";
  };
  EXPECT_NEAR(trips_of("f(x[0], n)", 1000, recursion("i - 1")), 1000, 1);
  EXPECT_NEAR(trips_of("f(x[0], n)", std::int64_t{1} << 40, recursion("i / 2")), 41, 1);
}

TEST(Trips, OfMutualTailRecursion) {
  const std::string pair = R"(def ping(s: f32, i: i64) -> f32 = if i == 0 then s else pong(sqrt(s), i - 1)
                              def pong(s: f32, i: i64) -> f32 = if i == 0 then s else ping(sqrt(s), i - 1))";
  EXPECT_NEAR(trips_of("ping(x[0], n)", 1000, pair), 1000, 1);
}

TEST(Trips, ThatGrowWithTheIndexOfAReductionGrowWithItsSize) {
  const std::string total = "sum([loop s = x[0] for _ < i do sqrt(s) for i < n])";
  EXPECT_THAT(trips_of(total, 20'000) / trips_of(total, 5000), near(16, 0.1));
}

TEST(Trips, ALargeConstantInAnUnrelatedComparisonIsNone) {
  EXPECT_EQ(trips_of("loop s = x[0] while s < 1000000 do s * s + sqrt(s)", 0), 32);
  EXPECT_EQ(trips_of("loop (s, i) = (x[0], 0) while i < n do (sqrt(s) + f32(i < 1000000), i + 1)", 10), 10);
  EXPECT_EQ(trips_of("loop (s, i) = (x[0], 0) while i < n && s > 1.001 do (sqrt(s), i + 1)", 1'000'000), 256);
}

TEST(Trips, HintsGiveWhatOnlyTheDataKnows) {
  EXPECT_EQ(trips_of("loop s = x[0] while expect_trips(n, s > 1.001) do sqrt(s)", 700), 700);
  EXPECT_EQ(trips_of("loop s = x[0] for _ < n do loop t = s for _ < expect_trips(9, i64(s)) do sqrt(t)", 10), 90);
  const std::string recursion = "def f(s: f32) -> f32 = if expect_trips(90, s < 1.001) then s else f(sqrt(s))";
  EXPECT_EQ(trips_of("f(x[0])", 0, recursion), 90);
}

/// Each work-item takes the root of its own element, and then waits for its group.
Cost cost_of_groups(const std::string& device) {
  ir::Builder builder;
  ops::Variables variables(builder);
  const auto array = ops::Value::of(builder.parameter({ScalarType::F32, 1}), 1);
  const auto size = [&](std::int64_t items) { return ops::Values{ops::Value::of(builder.i64(items))}; };
  ops::GroupKernel kernel(builder, variables, ops::grid_of(builder, size(4096), size(16)));
  const ops::Value result = kernel.stage("roots", array, [&](const std::vector<ops::Memory>& arrays) {
    const ops::Value element = kernel.load(arrays[0], {ops::Value::of(kernel.place().size[0])});
    kernel.store(element, ops::Value::of(builder.scalar(ScalarOp::Sqrt, {element.leaf})));
    kernel.barrier();
  });
  const compile::Program program(builder.finish({result.leaf}), {.device = device, .time_kernels = true});
  const text::Script like = text::Script::parse("like.weft", "def main(x: f32[n]) = x");
  Data results(1);
  program.run(ProbeInputs().arguments(like.entry("main"), 4096), results);
  return program.launches().back().cost;
}

TEST(Cost, OfAWorkGroupKernelOnTheCpu) {
  const Cost cost = cost_of_groups("cpu");
  EXPECT_EQ(cost[Read], 4 * 4096);
  EXPECT_EQ(cost[Written], 4 * 4096);
  EXPECT_GT(cost[Divide], 0);
}

TEST(Cost, OfAWorkGroupKernelOnADevice) {
  const auto& found = drivers::discover(drivers::Dialect::OpenCl);
  if (found.drivers.empty()) GTEST_SKIP() << found.absence;
  const Cost cost = cost_of_groups("opencl");
  EXPECT_EQ(cost[Width], 4096);
  EXPECT_EQ(cost[Divide], 4096);
  EXPECT_EQ(cost[Read], 4 * 4096);
  EXPECT_GE(cost[Barrier], 4096);
}

TEST(Cost, OnADeviceEachWorkItemCounts) {
  const auto& found = drivers::discover(drivers::Dialect::OpenCl);
  if (found.drivers.empty()) GTEST_SKIP() << found.absence;
  const Cost cost = cost_of("def main(x: f32[n]) = sqrt(x)", 1 << 16, {}, "opencl");
  EXPECT_EQ(cost[Divide], 1 << 16);
  EXPECT_EQ(cost[Read], 4 << 16);
  EXPECT_EQ(cost[Written], 4 << 16);
  EXPECT_EQ(cost[Launch], 1);
  EXPECT_GE(cost[Width], 1 << 12);
}

}  // namespace
}  // namespace weft::tuning
