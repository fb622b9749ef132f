// Host functions as steps.

#include <atomic>
#include <chrono>
#include <thread>

#include "common.hpp"
#include "compile/program.hpp"
#include "ops/foreign.hpp"
#include "runtime/pool.hpp"

namespace foreign_test {
namespace {

TEST(HostFunction, TakesNumbersAndViewsAndGivesEveryKindOfResult) {
  const auto step =
      Foreign("mixed").host([](HostArray<const int, 2> rows, std::int8_t small, HostArray<int> counts, float scale,
                               HostArray<float, 2> turned, HostArray<Long> total, bool flag) {
        for (Long i = 0; i < rows.size(0); ++i) {
          for (Long j = 0; j < rows.size(1); ++j) turned(j, i) = static_cast<float>(rows(i, j)) * scale;
        }
        for (int& count : counts) count += small;
        total[0] = flag ? std::accumulate(rows.begin(), rows.end(), 0) : 0;
      });
  const auto run = weft::jit([&](Array<int, 2> m, Array<int> counts, Val<float> scale) {
    const auto rows = m(weft::slice(1));
    return step(rows, std::int8_t{-3}, in_out(counts(weft::slice(1))), scale, out<float>(m.size(1), rows.size(0)),
                out<Long>(), true);
  });
  const Ints cells{0, 0, 0, 1, 2, 3, 4, 5, 6};
  const Ints given{9, 10, 20};
  const auto [counts, turned, total] = run(weft::borrow(cells, weft::extents(3, 3)), given, 0.5);
  EXPECT_THAT(elements(counts), ElementsAre(7, 17));
  EXPECT_THAT(turned.extents(), ElementsAre(3, 2));
  EXPECT_THAT(elements(turned), ElementsAre(0.5, 2, 1, 2.5, 1.5, 3));
  EXPECT_EQ(total, 21);
  EXPECT_THAT(given, ElementsAre(9, 10, 20));
  EXPECT_TRUE(weft::jit(doubled)(Ints{}).empty());
}

TEST(HostFunction, OverwritesOnlyWhatNothingElseReads) {
  const auto clear = Foreign("clear").host([](HostArray<int> values) { std::ranges::fill(values, 0); });
  const auto slow_copy = Foreign("copy").host([](HostArray<const int> from, HostArray<int> to) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::ranges::copy(from, to.begin());
  });
  const auto run = weft::jit([&](Array<int> given) {
    const Array<int> values = doubled(given);
    const Array<int> copy = slow_copy(values, out<int>(values.size()));
    return std::tuple{copy, clear(in_out(values))};
  });
  const auto [copy, cleared] = run(Ints{1, 2});
  EXPECT_THAT(elements(copy), ElementsAre(2, 4));
  EXPECT_THAT(elements(cleared), ElementsAre(0, 0));
}

TEST(HostFunction, RunsOnceForEachTripAndOnlyInTheBranchTaken) {
  Longs seen;
  const auto note = Foreign("note").host([&](Long trip) { seen.push_back(trip); });
  const auto run = weft::jit([&](Array<int> start, Val<int> trips) {
    note(Long{7});
    auto last = weft::for_loop(trips, doubled(start), [&](auto i, Array<int> values) {
      note(i);
      note(-i);
      return weft::if_else(
          i % 2 == 0, [&] { return doubled(values); }, [&] { return values; });
    });
    note(Long{9});
    return last;
  });
  EXPECT_THAT(elements(run(Ints{1, 5}, 3)), ElementsAre(8, 40));
  EXPECT_THAT(elements(run(Ints{1, 5}, 0)), ElementsAre(2, 10));
  EXPECT_THAT(seen, ElementsAre(7, 0, 0, 1, -1, 2, -2, 9, 7, 9));
}

TEST(HostFunction, RunsInRecursionOfAnyShape) {
  const auto add = Foreign("add").host([](int a, int b, HostArray<int> sum) { sum[0] = a + b; });
  const auto tree = weft::jit(weft::recursive([&](auto self, Val<int> n, Val<int> back) -> Val<int> {
    return weft::if_else(
        n < 2, [&] { return n; }, [&] { return add(self(n - 1, back), self(n - back, back), out<int>()); });
  }));
  EXPECT_EQ(tree(12, 2), 144);
  EXPECT_EQ(tree(3000, 3000), 1 - 2998 * 2999 / 2);  // 1, and n - 3000 for each n from 2 on.
  if (device() == "interp") return;
  EXPECT_THAT(error_of([&] { tree(1000000, 1000000); }), HasSubstr("recursion too deep"));
}

TEST(HostFunction, EffectsKeepTheirOrderAroundCalls) {
  Ints seen;
  const auto say = Foreign("say").host([&](int value) { seen.push_back(value); });
  weft::jit(weft::recursive([&](auto self, Val<int> depth) -> Val<int> {
    say(depth);
    weft::when(depth > 1, [&] { self(depth - 1); });
    say(-depth);
    return 0;
  }))(3);
  EXPECT_THAT(seen, ElementsAre(3, 2, 1, -1, -2, -3));
}

TEST(HostFunction, EffectsKeepTheirOrderBetweenMapsThatCouldFuse) {
  Ints seen;
  const auto say = Foreign("say").host([&](int value) { seen.push_back(value); });
  weft::jit([&](Array<int> x) {
    const Array<int> shifted = x + 1;
    weft::when(shifted[0] > 0, [&] { say(1); });
    say(2);
    return std::tuple(shifted, x * 2);
  })(Ints{1, 5});
  EXPECT_THAT(seen, ElementsAre(1, 2));
}

TEST(HostFunction, RunsOnEveryTripInACallThatNoTripChanges) {
  Ints seen;
  const auto say = Foreign("say").host([&](int value) { seen.push_back(value); });
  const auto count_down = weft::recursive([&](auto self, Val<int> depth) -> Val<int> {
    say(depth);
    weft::when(depth > 1, [&] { self(depth - 1); });
    return 0;
  });
  weft::jit([&](Val<int> trips) {
    weft::for_range(trips, [&](auto /*trip*/) { count_down(Val<int>(2)); });
    return trips;
  })(2);
  EXPECT_THAT(seen, ElementsAre(2, 1, 2, 1));
}

TEST(HostFunction, IsRefusedInAMapThatWouldRunItTwice) {
  const auto run = weft::jit([](Array<int, 2> m) {
    return weft::map([](Array<int> row) { return weft::filter([](Val<int> x) { return x > 0; }, doubled(row)); }, m);
  });
  const Ints cells{1, 2};
  EXPECT_THAT(error_of([&] { run(weft::borrow(cells, weft::extents(1, 2))); }), HasSubstr("known before it starts"));
}

TEST(HostFunction, RunsForEachRowOfAMap) {
  const auto run = weft::jit([](Array<int, 2> m) { return weft::map([](Array<int> row) { return doubled(row); }, m); });
  const Ints cells{1, 2, 3, 4, 5, 6};
  EXPECT_THAT(elements(run(weft::borrow(cells, weft::extents(3, 2)))), ElementsAre(2, 4, 6, 8, 10, 12));
  EXPECT_TRUE(run(weft::borrow(cells.data(), weft::extents(0, 2))).empty());

  const auto square = Foreign("square").host([](int x, HostArray<int> y) { y[0] = x * x; });
  const auto squared = [&](Val<int> x) { return square(x, out<int>()); };
  const int line = __LINE__ - 1;
  EXPECT_EQ(weft::jit([&](Array<int> all) { return weft::sum(weft::map(squared, all)); })(cells), 91);
  const auto in_operator = weft::jit(
      [&](Array<int> all) { return weft::reduce([&](Val<int> a, Val<int> b) { return a + squared(b); }, 0, all); });
  EXPECT_THAT(error_of([&] { in_operator(cells); }),
              AllOf(HasSubstr(place(__FILE__, line)), HasSubstr("'square' cannot run inside the operation at")));
}

TEST(HostFunction, IndependentStepsRunAtOnce) {
  if (device() == "interp") GTEST_SKIP() << "the interpreter has one thread";
  std::atomic<int> arrived = 0;
  const auto meet = Foreign("meet").host([&](HostArray<const int> /*values*/, HostArray<bool> met) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    for (++arrived; arrived < 2 && std::chrono::steady_clock::now() < deadline;) std::this_thread::yield();
    met[0] = arrived == 2;
  });
  const auto both = [&](Array<int> a, Array<int> b) {
    const Val<bool> first = meet(doubled(a), out<bool>());
    return first && meet(doubled(b), out<bool>());
  };
  EXPECT_TRUE(weft::jit(both, {.threads = 2})(Ints{1}, Ints{2, 3}));
}

struct Refusal : std::bad_alloc {
  explicit Refusal(int value) : value(value) {}
  int value;
};

TEST(HostFunction, ItsExceptionReachesTheCallerAndLeaksNothing) {
  const auto picky = Foreign("picky").host([](HostArray<const int> from, HostArray<int> to) {
    if (from[0] > 100) throw Refusal(from[0]);
    double_each(from, to);
  });
  const auto run = weft::jit([&](Array<int> start, Val<int> trips) {
    return weft::for_loop(trips, std::tuple{start, start}, [&](auto, Array<int> a, Array<int> b) {
      return std::tuple{doubled(b), picky(a, out<int>(a.size()))};
    });
  });
  weft::runtime::reset_pool_statistics();
  EXPECT_THAT([&] { run(Ints(5000, 3), 20); }, testing::Throws<Refusal>(testing::Field(&Refusal::value, 192)));
  EXPECT_EQ(weft::runtime::pool_statistics().live_bytes, 0);
  EXPECT_THAT(elements(std::get<0>(run(Ints{3}, 2))), ElementsAre(12));
}

TEST(HostFunction, MayCallWeft) {
  const auto inner = weft::jit(doubled);
  const auto step = Foreign("outer").host(
      [&](HostArray<const int> from, HostArray<int> to) { std::ranges::copy(inner(inner(from.view())), to.begin()); });
  const auto run = weft::jit([&](Array<int> a, Array<int> b) {
    return std::tuple{step(a, out<int>(a.size())), step(b, out<int>(b.size()))};
  });
  const auto [a, b] = run(Ints{1, 2}, Ints{3});
  EXPECT_THAT(elements(a), ElementsAre(4, 8));
  EXPECT_THAT(elements(b), ElementsAre(12));
}

TEST(HostFunction, NeverSeesWhatAFailedKernelLeft) {
  int calls = 0;
  const auto step = Foreign("count").host([&](HostArray<const int> /*values*/) { ++calls; });
  const auto run = weft::jit([&](Array<int> at) {
    step(weft::gather(at, at));
    return at;
  });
  EXPECT_THAT(error_of([&] { run(Ints{0, 7}); }), HasSubstr("index 7 is out of bounds"));
  EXPECT_EQ(calls, 0);
}

TEST(HostFunction, AWrongArgumentListIsAnError) {
  const auto step = Foreign("double").host(double_each);
  const auto error = [](auto call) { return error_of([&] { weft::jit(call)(Ints{1, 2}); }); };
  const int line = __LINE__ + 1;
  const std::string miscounted = error([&](Array<int> a) { return step(a, 1, out<int>(2)); });
  EXPECT_THAT(miscounted,
              HasSubstr(place(__FILE__, line) + ": error: the host version of 'double' takes 2 arguments, but gets 3"));
  EXPECT_THAT(error([&](Array<int> a) { return step(a, out<float>(2)); }),
              HasSubstr("argument 2 is the output f32[_], but the host version of 'double' takes the output i32[_]"));
  EXPECT_THAT(error([&](Array<int> a) { return step(out<int>(2), a); }), HasSubstr("has const elements unless"));
  EXPECT_THAT(error([&](Array<int> a) { return step(a, out<int>(a[0] - 2)); }), HasSubstr("negative"));
  EXPECT_THAT(error([](Array<int> a) { return Foreign("bare")(in_out(a)); }), HasSubstr("'bare' has no version"));
}

TEST(HostFunction, IsNamedInReports) {
  if (device() == "interp") GTEST_SKIP() << "the interpreter has no kernels";
  weft::ir::Builder builder;
  const auto fill = [](HostArray<int> cell) { cell[0] = 7; };
  const weft::ops::Value result =
      weft::ops::foreign(builder, {"fill", {weft::detail::version_of<HostArray>(fill)}}, {}, {},
                         {{weft::Role::Out, weft::ops::Value::tuple({}), weft::ScalarType::I32}});
  const weft::compile::Program program(builder.finish(weft::ops::leaves(result)), {});
  std::array<weft::runtime::Datum, 1> results;
  program.run({}, results);
  EXPECT_EQ(results[0].scalar.as_int(), 7);
  ASSERT_EQ(program.kernels().size(), 1);
  EXPECT_EQ(program.kernels()[0].description, "foreign step 'fill'");
  EXPECT_EQ(program.kernels()[0].device, "cpu");
}

}  // namespace
}  // namespace foreign_test
