// How data gets into and out of jit functions.

#include <cstring>
#include <span>
#include <thread>

#include "../temporary_folder.hpp"
#include "common.hpp"

namespace elsewhere {
/// Has padding, fields of four types, a nested record and a field that Weft is not told about.
struct Sample {
  bool valid = false;
  double weight = 0;
  std::int8_t level = 0;
  api_test::Point at{};
  int unlisted = 7;
  bool operator==(const Sample&) const = default;
};
}  // namespace elsewhere
WEFT_RECORD(elsewhere::Sample, valid, weight, level, at);

namespace api_test {
namespace {

using elsewhere::Sample;

struct Series {
  Buffer<float> values;
  int scale = 0;
};
WEFT_RECORD(Series, values, scale);

/// Also looks like a container, as the vectors of geometry libraries do.
struct Direction {
  float x, y, z;
  const float* data() const { return &x; }
  static std::size_t size() { return 3; }
};
WEFT_RECORD(Direction, x, y, z);

#pragma pack(push, 1)
struct Packed {
  std::uint8_t tag;
  int value;
};
#pragma pack(pop)
WEFT_RECORD(Packed, tag, value);

/// GCC binds no reference to these fields. It also misaligns a record that is not itself packed.
struct [[gnu::packed]] Message {
  bool urgent;
  Point at;
  Packed body;
  double time;
};
WEFT_RECORD(Message, urgent, at, body, time);

TEST(Calls, TakeEveryKindOfHostArrayWithOneTrace) {
  const auto total = weft::jit([](auto x) { return weft::sum(x); });
  const float plain[] = {1, 2, 3};
  EXPECT_EQ(total(Floats{1, 2}), 3);
  EXPECT_EQ(total(std::array{4.0f}), 4);
  EXPECT_EQ(total(plain), 6);
  EXPECT_EQ(total(std::span(plain).last(2)), 5);
  EXPECT_EQ(total(weft::borrow(&plain[0], weft::extents(2))), 3);
  EXPECT_EQ(total(Buffer(Floats{8, 1})), 9);
  EXPECT_EQ(total(Floats{}), 0);
  EXPECT_EQ(total(Buffer<float>()), 0);
  EXPECT_EQ(total.statistics().traces, 1);

  EXPECT_EQ(total(Ints{1, 2}), 3);
  EXPECT_EQ(total(weft::borrow(plain, weft::extents(1, 3))), 6);
  EXPECT_EQ(total.statistics().traces, 3);
}

TEST(Calls, ConvertNumbersToTheDeclaredType) {
  const auto half = weft::jit([](Val<double> x) { return x / 2; });
  EXPECT_EQ(half(3), 1.5);
  EXPECT_EQ(half(5.0f), 2.5);
  EXPECT_EQ(half.statistics().traces, 1);
}

TEST(Calls, GiveSeveralResults) {
  const auto several = weft::jit([](Array<int> x, std::tuple<Val<bool>, Val<Point>> extra) {
    const auto [flag, point] = extra;
    return std::tuple{x(weft::slice(1)), std::pair{!flag, point * 2}, 7};
  });
  const auto [rest, inner, seven] = several(Ints{1, 2, 3}, std::tuple{true, Point{1, 2}});
  EXPECT_THAT(rest, ElementsAre(2, 3));
  EXPECT_EQ(inner, std::tuple(false, Point{2, 4}));
  EXPECT_EQ(seven, 7);
}

TEST(Calls, NeverReturnBorrowedMemory) {
  Ints values{1, 2};
  const Buffer<int> same = weft::jit([](Array<int> x) { return x; })(values);
  values[0] = 9;
  EXPECT_THAT(same, ElementsAre(1, 2));
}

TEST(Calls, LeaveABufferIntactAndTakePartsOfOne) {
  const Buffer<int> values(Ints{1, 2, 3});
  const auto change = weft::jit([](Array<int> x) { return weft::update(x, 0, 9); });
  const auto tail = weft::jit([](Array<int> x) { return x[weft::slice(1)]; });
  EXPECT_THAT(change(tail(values)), ElementsAre(9, 3));
  EXPECT_THAT(values, ElementsAre(1, 2, 3));
}

TEST(Calls, ReadPaddedStructsInPlace) {
  std::vector<Sample> samples(3);
  std::memset(static_cast<void*>(samples.data()), 0xff, samples.size() * sizeof(Sample));
  for (int i = 0; i < 3; ++i) {
    samples[i].valid = i != 1;
    samples[i].weight = i + 0.5;
    samples[i].level = static_cast<std::int8_t>(-i);
    samples[i].at = {static_cast<float>(i), 10};
  }
  const auto shift = weft::jit([](Array<Sample> all) {
    return weft::map([](auto s) { return Val<Sample>{!s.valid, s.weight + s.level, s.level, {s.at.y, s.at.x}}; }, all);
  });
  const Buffer<Sample> shifted = shift(samples);
  EXPECT_THAT(shifted.to_vector(), ElementsAre(Sample{false, 0.5, 0, {10, 0}}, Sample{true, 0.5, -1, {10, 1}},
                                               Sample{false, 0.5, -2, {10, 2}}));
  EXPECT_EQ(shift(shifted)[2], (Sample{true, -1.5, -2, {2, 10}}));
  EXPECT_TRUE(shift(std::vector<Sample>{}).empty());
}

TEST(Calls, TakeMatricesOfRecordsAndVectorsOfTuples) {
  const std::vector<Point> points{{0, 1}, {2, 3}, {4, 5}, {6, 7}, {8, 9}, {10, 11}};
  const auto flip = weft::jit([](auto a) { return weft::transpose(a); });
  const Buffer<Point, 2> flipped = flip(weft::borrow(points, weft::extents(2, 3)));
  EXPECT_THAT(flipped.extents(), ElementsAre(3, 2));
  EXPECT_EQ(flipped(2, 0), (Point{4, 5}));
  EXPECT_EQ(flipped(0, 1), (Point{6, 7}));

  const auto scaled = weft::jit([](auto pairs) { return weft::map([](auto n, auto x) { return n * x; }, pairs); });
  EXPECT_THAT(scaled(std::vector<std::tuple<short, double>>{{2, 1.5}, {-1, 4}}), ElementsAre(3, -4));
}

TEST(Calls, TakeAndGiveVectorsOfBool) {
  const auto invert = weft::jit([](Array<bool> flags) { return !flags; });
  EXPECT_EQ(invert(std::vector{true, false, false}).to_vector(), (std::vector{false, true, true}));
}

TEST(Calls, TakeAndGiveRecordsThatHoldArrays) {
  const auto apply = weft::jit([](Val<Series> s) { return Val<Series>{s.values * s.scale, 1}; });
  const Series applied = apply(Series{Buffer(Floats{1, 2}), 3});
  EXPECT_THAT(applied.values, ElementsAre(3, 6));
  EXPECT_EQ(applied.scale, 1);
}

TEST(Calls, TakeARecordWithDataAndSizeAsARecord) {
  EXPECT_EQ(weft::jit([](auto d) { return d * 2; })(Direction{1, 2, 3}).z, 6);
  EXPECT_EQ(weft::jit([](Array<Direction> all) { return weft::sum(all).y; })(std::vector<Direction>(2, {1, 2, 3})), 4);
}

TEST(Calls, RefuseToBorrowMisalignedFields) {
  const auto first = weft::jit([](Array<Packed> all) { return all(0).value; });
  EXPECT_THAT(error_of([&] { first(std::vector<Packed>{{1, 2}}); }), HasSubstr("copy it into a weft::Buffer"));
}

TEST(Calls, TakeAndGivePackedRecords) {
  const auto fields = [](const Message& m) {
    return Doubles{m.urgent ? 1.0 : 0.0, m.at.x, m.at.y, 1.0 * m.body.tag, 1.0 * m.body.value, m.time};
  };
  const Message first{true, {1, 2}, {3, 4}, 5};
  const auto add_first = weft::jit([&](auto messages) { return messages + first; });
  EXPECT_THAT(fields(add_first(first)), ElementsAre(1, 2, 4, 6, 8, 10));
  const std::vector<Message> both{first, {false, {10, 20}, {30, 40}, 50}};
  EXPECT_THAT(fields(add_first(Buffer(both))[1]), ElementsAre(1, 11, 22, 33, 44, 55));
  EXPECT_EQ(weft::jit([&] { return Val<Message>(first).at.y; })(), 2);

  const weft::testing::TemporaryFolder folder;
  weft::save_npy(folder.path("m.npy"), both);
  EXPECT_THAT(fields(weft::load_npy<Message>(folder.path("m.npy"))[1]), ElementsAre(0, 10, 20, 30, 40, 50));
}

TEST(Calls, NestInsideAnotherTrace) {
  const auto dot = weft::jit([](Array<float> x, Array<float> y) { return weft::dot(x, y); });
  const Floats weights{1, 10};
  const auto outer = weft::jit([&](Array<float, 2> rows) {
    const float eager = dot(weights, weights);
    return weft::map([&](auto row) { return dot(row, weights) + eager; }, rows);
  });
  EXPECT_THAT(outer(weft::borrow(Floats{1, 2, 3, 4}, weft::extents(2, 2))), ElementsAre(122, 144));
}

TEST(Calls, KeepACopyOfConstants) {
  std::vector<Point> table{{1, 2}, {3, 4}};
  const auto look_up = weft::jit([&](Val<int> i) { return weft::constant(table)(i).y; });
  EXPECT_EQ(look_up(1), 4);
  table = {};
  EXPECT_EQ(look_up(0), 2);
}

TEST(Calls, FromSeveralThreadsTraceOnce) {
  int traces = 0;
  const auto triangle = weft::jit([&](Val<Long> n) {
    ++traces;
    return weft::sum(weft::iota(n));
  });
  Longs totals(6);
  {
    std::vector<std::jthread> threads;
    for (int t = 0; t < 6; ++t) {
      threads.emplace_back([&, t] {
        for (int call = 0; call < 100; ++call) totals[t] += triangle(t + 1);
      });
    }
  }
  EXPECT_THAT(totals, ElementsAre(0, 100, 300, 600, 1000, 1500));
  EXPECT_EQ(traces, 1);
}

TEST(Buffers, ShareTheirDataAndAreEmptyOnceMoved) {
  Buffer<int> first(Ints{1, 2});
  const Buffer<int> copy = first;
  EXPECT_EQ(copy.data(), first.data());
  const Buffer<int> moved = std::move(first);
  EXPECT_THAT(moved, ElementsAre(1, 2));
  EXPECT_TRUE(first.empty());  // NOLINT(bugprone-use-after-move)
}

TEST(Files, TuplesGoThroughArchivesAndTables) {
  const weft::testing::TemporaryFolder folder;
  for (const std::string& path : {folder.path("t.npz"), folder.path("t.csv")}) {
    weft::write_file(path, std::tuple(Ints{1, 2}, std::vector<bool>{true, false}));
    const auto [numbers, truths] = weft::read_file<std::tuple<weft::Buffer<float>, weft::Buffer<bool>>>(path);
    EXPECT_THAT(numbers, ElementsAre(1, 2));
    EXPECT_THAT(truths, ElementsAre(true, false));
  }
  EXPECT_THAT(error_of([&] { weft::write_file(folder.path("t.txt"), 1); }), HasSubstr("must end in .npy"));
}

TEST(Files, RoundTripThroughNpy) {
  const weft::testing::TemporaryFolder folder;
  const std::string path = folder.path("m.npy");
  weft::save_npy(path, weft::borrow(Ints{1, 2, 300, 4, 5, 6}, weft::extents(2, 3)));
  const auto matrix = weft::load_npy<double, 2>(path);
  EXPECT_THAT(matrix.extents(), ElementsAre(2, 3));
  EXPECT_THAT(matrix, ElementsAre(1, 2, 300, 4, 5, 6));
  EXPECT_THAT(error_of([&] { weft::load_npy<int>(path); }), HasSubstr("shape (2, 3), of rank 2, but rank 1 is needed"));
  EXPECT_THAT(error_of([&] { weft::load_npy<std::uint8_t, 2>(path); }), HasSubstr("would change 300"));

  weft::save_npy(path, 2.5f);
  EXPECT_EQ((weft::load_npy<float, 0>(path)), 2.5f);
}

TEST(Files, CallEntryPointsOfAScript) {
  const weft::testing::TemporaryFolder folder;
  const weft::Script script = weft::load(folder.write("prog.weft", R"(
def main(a: f32, x: f32[n], y: f32[n]) = a * x + y
def centre(points: {y: f32, x: f32}[n]) = ({y = mean(points.y), x = mean(points.x)}, n)
)"));
  EXPECT_THAT(script.entry_names(), ElementsAre("main", "centre"));

  const auto saxpy = script.entry<Buffer<float>>();
  EXPECT_THAT(saxpy(2, Floats{1, 2}, Floats{10, 20}), ElementsAre(12, 24));
  EXPECT_EQ(weft::jit([&](Array<float> x) { return weft::sum(saxpy(3, x, x)); })(Floats{1, 2}), 12);
  const auto centre = script.entry<std::tuple<Point, Long>>("centre");
  EXPECT_EQ(centre(std::vector<Point>{{0, 2}, {2, 6}}), std::tuple(Point{1, 4}, 2));

  EXPECT_THAT(error_of([&] { saxpy(2, Floats{1}, Floats{1, 2}); }), HasSubstr("prog.weft:2:"));
  EXPECT_THAT(error_of([&] { saxpy(2, Doubles{1}, Floats{1}); }),
              HasSubstr("argument 2 of main must be f32[_], but is f64[_]"));
  EXPECT_THAT(error_of([&] { saxpy(2); }), HasSubstr("main takes 3 arguments, but got 1"));
  EXPECT_THAT(error_of([&] { script.entry<float>()(2, Floats{1}, Floats{1}); }),
              HasSubstr("the result of main must be f32"));
  EXPECT_THAT(error_of([&] { script.entry<float>("center"); }), HasSubstr("centre"));
  EXPECT_THAT(error_of([&] { weft::load(folder.path("absent.weft")); }), HasSubstr("absent.weft"));
}

}  // namespace
}  // namespace api_test
