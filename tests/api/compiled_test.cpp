// What the CPU back end promises: the interpreter's results, the same bits on any number of threads, and fusion.

#include <rapidcheck.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "../../examples/nbody.hpp"
#include "common.hpp"
#include "runtime/pool.hpp"

namespace api_test {
namespace {

/// Every program takes small signed numbers, and gives all its results as one vector.
using Program = Array<double> (*)(Array<int>);
using Compiled = weft::Function<Program>;

struct Case {
  const char* name;
  Program program;
};

void PrintTo(const Case& printed, std::ostream* out) { *out << printed.name; }

// Floats in these hold whole numbers that are small enough for every order of addition to be exact.
const Case kExactCases[] = {
    {"elementwise",
     [](Array<int> x) {
       return weft::f64(weft::where(x > 0, weft::f32(x) * 0.25f + 1, weft::i8(x * 37) / 3 + weft::iota(weft::len(x))));
     }},
    {"reductions",
     [](Array<int> x) {
       return weft::array(weft::sum(weft::f64(x)), weft::sum(weft::u8(x)), weft::reduce(weft::maximum{}, -999, x),
                          weft::count([](auto v) { return v < 0; }, x), weft::argmin(weft::concat(x, weft::array(0))));
     }},
    {"ordered_reduction",
     [](Array<int> x) {
       const auto compose = [](auto a, auto b, auto c, auto d) { return std::tuple{a * c, b * c + d}; };
       return weft::array(weft::f64(std::get<1>(weft::reduce(compose, std::tuple{1, 0}, weft::zip(x | 1, x)))));
     }},
    {"divergent_loop",
     [](Array<int> x) {
       const auto digits = [](auto v) {
         const auto count = weft::while_loop(
             std::tuple{v, 0}, [](auto rest, auto) { return rest != 0; },
             [](auto rest, auto n) {
               return std::tuple{rest / 7, n + 1};
             });
         return weft::if_else(
             v != 0, [&] { return 1000 / v + std::get<1>(count); }, [] { return -0.5; });
       };
       return weft::map(digits, x);
     }},
    {"neighbours",
     [](Array<int> x) {
       const auto slope = weft::stencil([](auto at) { return at(1) - 2 * at(-2); }, weft::wrap, x);
       return weft::f64(slope + weft::gather(weft::reverse(x), weft::abs(x) % weft::len(x)));
     }},
    {"rows_and_columns",
     [](Array<int> x) {
       const auto rows = weft::len(x) / 3;
       const auto matrix = weft::reshape(weft::extents(rows, 3), x(weft::slice(0, 3 * rows)));
       return weft::f64(weft::concat(weft::sum(matrix, weft::axis(0)), weft::max(matrix, weft::axis(1))));
     }},
    {"scan_and_filter",
     [](Array<int> x) {
       return weft::f64(weft::concat(weft::scan(std::plus{}, 0, x), weft::filter([](auto v) { return v > 20; }, x)));
     }},
    {"histogram_and_scatter",
     [](Array<int> x) {
       const auto positions = weft::iota(weft::len(x));
       return weft::f64(weft::concat(weft::histogram(std::plus{}, 0, 101, x, positions),
                                     weft::scatter(weft::replicate(101, Long{-1}), x, positions)));
     }},
};

/// Here the order of additions shows in the last bits.
Array<double> rounded_sums(Array<int> x) {
  const auto values = weft::exp(weft::f32(x) / 17);
  return weft::f64(weft::concat(weft::array(weft::sum(values), weft::dot(values, values)),
                                weft::scan(std::plus{}, 0, values), weft::histogram(std::plus{}, 0, 3, x % 3, values)));
}

/// 0, 1, and one either side of every width of a vector, a group of vectors or a chunk.
Longs border_sizes() {
  std::set<Long> sizes{0, 1};
  const auto add_around = [&](Long border) { sizes.insert({border - 1, border, border + 1}); };
  for (Long border = 4; border <= 256; border += 4) add_around(border);
  for (Long border = 512; border <= 1 << 20; border *= 2) add_around(border);
  return {sizes.begin(), sizes.end()};
}

Ints random_input(Long size) {
  std::minstd_rand engine(size + 1);
  Ints input(size);
  for (int& value : input) value = static_cast<int>(engine() % 201) - 100;
  return input;
}

bool same_bits(const Buffer<double>& a, const Buffer<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

/// Checks that the programs agree at every border, and on inputs that RapidCheck picks and shrinks.
void expect_agreement(const Compiled& reference, const std::vector<Compiled>& others) {
  const auto agree = [&](const Ints& input) {
    const Buffer<double> wanted = reference(input);
    return std::all_of(others.begin(), others.end(),
                       [&](const Compiled& other) { return same_bits(other(input), wanted); });
  };
  for (const Long size : border_sizes()) ASSERT_TRUE(agree(random_input(size))) << "at size " << size;

  setenv("RC_PARAMS", "seed=20 max_success=100 max_size=300", /*overwrite=*/0);
  EXPECT_TRUE(rc::check([&] { RC_ASSERT(agree(*rc::gen::container<Ints>(rc::gen::inRange(-100, 101)))); }));
}

Compiled on_cpu(Program program, int threads, weft::Math math = weft::Math::Default) {
  return Compiled(program, {.device = "cpu", .threads = threads, .math = math});
}

class Property : public ::testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(Programs, Property, ::testing::ValuesIn(kExactCases), ::testing::PrintToStringParamName());

TEST_P(Property, CpuEqualsTheInterpreter) {
  const Program program = GetParam().program;
  expect_agreement(Compiled(program, {.device = "interp"}),
                   {on_cpu(program, 1), on_cpu(program, 2), on_cpu(program, 7)});
}

TEST(Threads, DoNotChangeTheBitsOfRoundedSums) {
  for (const weft::Math math : {weft::Math::Default, weft::Math::Fast}) {
    expect_agreement(on_cpu(rounded_sums, 1, math), {on_cpu(rounded_sums, 2, math), on_cpu(rounded_sums, 7, math)});
  }
}

Long peak_bytes_of(const std::function<void()>& work) {
  weft::runtime::reset_pool_statistics();
  work();
  return weft::runtime::pool_statistics().peak_bytes;
}

TEST(Structure, ASumOfMapsIsOneKernelWithNoIntermediateArray) {
  const auto total = weft::jit(
      [](Array<float> x) {
        return weft::sum(weft::map([](auto v) { return v * v; }, weft::map([](auto v) { return v + 1; }, x)));
      },
      {.device = "cpu"});
  const Floats ones(1 << 20, 1);
  EXPECT_LT(peak_bytes_of([&] { EXPECT_EQ(total(ones), 1 << 22); }), 1 << 16);
  EXPECT_EQ(total.statistics().kernels_compiled, 1);
  EXPECT_EQ(total.statistics().launches, 1);
}

TEST(Structure, AVectorOfStructsIsNotCopied) {
  const auto total = weft::jit([](Array<Point> points) { return weft::sum(points); }, {.device = "cpu"});
  const std::vector<Point> points(1 << 20, {1, 2});
  EXPECT_LT(peak_bytes_of([&] { EXPECT_EQ(total(points), (Point{1 << 20, 1 << 21})); }), 1 << 16);
}

TEST(Structure, ANewSizeOrNumberDoesNotRecompile) {
  const auto scale = weft::jit([](Val<float> a, Array<float> x) { return a * x; }, {.device = "cpu"});
  EXPECT_THAT(scale(2, Floats{1, 2}), ElementsAre(2, 4));
  const int compiled = scale.statistics().kernels_compiled;
  EXPECT_GT(compiled, 0);
  for (const int size : {1, 33, 1000, 1 << 20}) EXPECT_EQ(scale(size, Floats(size, 2))[size - 1], 2 * size);
  EXPECT_EQ(scale.statistics().kernels_compiled, compiled);
  EXPECT_EQ(scale.statistics().traces, 1);
  EXPECT_THAT(scale.listing(weft::Listing::Llvm, 2, Floats{}), HasSubstr(" x float>"));
}

TEST(Structure, NbodyNeedsLinearMemory) {
  constexpr Long kBodies = 4000;
  Doubles values(kBodies * nbody::kColumns, 1);
  for (Long body = 0; body < kBodies; ++body) values[body * nbody::kColumns] = static_cast<double>(body);
  const auto simulate = weft::jit(nbody::simulate, {.device = "cpu"});
  const auto bodies = weft::borrow(values, weft::extents(kBodies, nbody::kColumns));
  EXPECT_LT(peak_bytes_of([&] { simulate(3, 0.01, bodies); }), 64 * kBodies * Long{sizeof(double)});
}

TEST(Nbody, TwoBodiesFallTogether) {
  const Doubles values{0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 1, 0, 4};
  const auto end = weft::jit(nbody::simulate)(1, 0.5, weft::borrow(values, weft::extents(2, nbody::kColumns)));
  EXPECT_THAT(end.to_vector(), ::testing::Pointwise(::testing::DoubleNear(1e-9), {0.25, 0.0, 0.0, 1.9375, 0.5, 0.0}));
}

}  // namespace
}  // namespace api_test
