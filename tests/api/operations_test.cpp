// Every operation through its C++ spelling, and the rules that only C++ has. tests/ops covers their corner cases.

#include <cmath>

#include "common.hpp"

namespace api_test {
namespace {

using ::testing::DoubleNear;

template <class F, class... Arguments>
auto run(F function, const Arguments&... arguments) {
  return weft::jit(function)(arguments...);
}

const Ints kDigits{3, 1, 4, 1, 5};
const Ints kSix{1, 2, 3, 4, 5, 6};
const auto kMatrix = weft::borrow(kSix, weft::extents(2, 3));

template <class A, class B>
constexpr bool kPromotesAsCpp = std::is_same_v<decltype(Val<A>() + Val<B>()), Val<decltype(A() + B())>>;
static_assert(kPromotesAsCpp<bool, std::uint8_t> && kPromotesAsCpp<int, unsigned> && kPromotesAsCpp<unsigned, Long> &&
              kPromotesAsCpp<Long, float> && kPromotesAsCpp<float, double>);
static_assert(std::is_same_v<decltype(Array<Point>() * Array<float, 2>()), Array<Point, 2>>);

TEST(Operators, FollowCpp) {
  const auto arithmetic = [](auto a, auto b, auto byte) {
    return std::tuple{a / b,     a % b,  byte + byte, -byte, ~a, a / 2.0, a < 1U, (a & 12) | (b ^ 1),
                      byte << b, a >> 1, +byte};
  };
  EXPECT_EQ(run(arithmetic, -7, 2, std::uint8_t{200}), std::tuple(-3, -1, 400, -200, 6, -3.5, false, 11, 800, -4, 200));

  const auto logic = [](auto a, auto b) {
    return std::tuple{a == b, b != a, 2 == a, a <= b, a > b, b >= 2.5f, a && b, !a || false, true && a > 2};
  };
  EXPECT_EQ(run(logic, 2, 2.5f), std::tuple(false, true, true, true, false, true, true, false, false));
  EXPECT_EQ(run([](Val<int> a, Val<Long> count) { return a << count; }, 1, Long{1} << 32), 0);
}

TEST(Operators, AssignAsCpp) {
  const auto unrolled = [](Val<int> x) {
    Val<float> total;
    for (int i = 1; i <= 3; ++i) total += x * i;
    x *= 1.75;
    const auto before = x++;
    return std::tuple{--total, before, x};
  };
  EXPECT_EQ(run(unrolled, 2), std::tuple(11.0f, 3, 4));
}

TEST(Operators, LiftOverArraysTuplesAndRecords) {
  EXPECT_THAT(run([](auto m) { return m * m(0) - 1; }, kMatrix), ElementsAre(0, 3, 8, 3, 9, 17));
  EXPECT_EQ(run(
                [](auto a, auto x) {
                  return -(std::tuple{a, x} + std::tuple{1, 0.5}) * 2;
                },
                1, 2.0f),
            std::tuple(-4, -5.0));
  EXPECT_EQ(run(
                [](auto p) {
                  return std::tuple{weft::abs(p - Point{4, 0}) * 0.5, p < 2};
                },
                Point{1, 2}),
            std::tuple(Point{1.5, 1}, std::tuple(true, false)));
  EXPECT_THAT(run([](auto p, auto x) { return p * x; }, Point{1, 2}, Floats{1, 3}).to_vector(),
              ElementsAre(Point{1, 2}, Point{3, 6}));
  EXPECT_THAT(run([](auto x) { return weft::where(x > 1 && x != 4, x, 0.5); }, kDigits),
              ElementsAre(3, 0.5, 0.5, 0.5, 5));
}

TEST(Math, AgreesWithTheStandardLibrary) {
#define WEFT_OFF_BY(name) weft::name(x) - std::name(0.625)
  const auto differences = [](Val<double> x) {
    return weft::concat(
        weft::array(WEFT_OFF_BY(sqrt), WEFT_OFF_BY(cbrt), WEFT_OFF_BY(exp), WEFT_OFF_BY(expm1), WEFT_OFF_BY(log),
                    WEFT_OFF_BY(log1p), WEFT_OFF_BY(log2), WEFT_OFF_BY(log10)),
        weft::array(WEFT_OFF_BY(sin), WEFT_OFF_BY(cos), WEFT_OFF_BY(tan), WEFT_OFF_BY(asin), WEFT_OFF_BY(acos),
                    WEFT_OFF_BY(atan), WEFT_OFF_BY(sinh), WEFT_OFF_BY(cosh)),
        weft::array(WEFT_OFF_BY(tanh), WEFT_OFF_BY(erf), WEFT_OFF_BY(erfc), WEFT_OFF_BY(lgamma), WEFT_OFF_BY(floor),
                    WEFT_OFF_BY(ceil), WEFT_OFF_BY(round)),
        weft::array(weft::hypot(x, 2) - std::hypot(0.625, 2), weft::atan2(x, 2) - std::atan2(0.625, 2)));
  };
#undef WEFT_OFF_BY
  EXPECT_THAT(run(differences, 0.625), AllOf(::testing::SizeIs(25), ::testing::Each(DoubleNear(0, 1e-14))));

  const auto rest = [](Val<std::uint8_t> byte, Val<int> n, Val<float> x) {
    return std::tuple{weft::clz(byte),
                      weft::popcount(byte),
                      weft::sign(-n),
                      weft::quot(-n, 2),
                      weft::rem(-n, 2),
                      weft::pow(n, 2),
                      weft::sqrt(n),
                      weft::fma(x, n, 1),
                      weft::isinf(x + weft::inf<float>),
                      weft::isnan(x),
                      weft::u8(x * 1000),
                      weft::min(n, weft::highest<short>),
                      weft::cast<Point>(std::tuple{n, x})};
  };
  EXPECT_EQ(run(rest, 5, 9, 0.5), std::tuple(5, 2, -1, -4, -1, 81, 3.0, 5.5f, true, false, 255, 9, Point{9, 0.5}));
}

TEST(Math, DrawsHaveTheirDistributions) {
  const auto moments = [](Val<int> n) {
    const auto gaussian = weft::normal(7, weft::iota(n));
    return std::tuple{weft::mean(weft::uniform(7, weft::iota(n))), weft::mean(gaussian),
                      weft::mean(gaussian * gaussian)};
  };
  EXPECT_THAT(run(moments, 20000),
              ::testing::FieldsAre(DoubleNear(0.5, 0.01), DoubleNear(0, 0.03), DoubleNear(1, 0.05)));
}

TEST(Arrays, AreMadeAndMapped) {
  EXPECT_EQ(run(
                [](auto m) {
                  return std::tuple{weft::len(m), weft::shape(m), weft::shape(m[0]), m.size()};
                },
                kMatrix),
            std::tuple(2, std::tuple(2, 3), 3, 6));
  EXPECT_THAT(run([](auto n) { return weft::replicate(n, weft::array(n, 0.5)); }, 2), ElementsAre(2, 0.5, 2, 0.5));
  EXPECT_THAT(
      run([](auto n) { return weft::generate(weft::extents(n, 2), [](auto i, auto j) { return 10 * i + j; }); }, 2),
      ElementsAre(0, 1, 10, 11));
  EXPECT_THAT(run([](auto x) { return weft::mapi([](auto i, auto a, auto b) { return i * a + b; }, x, x); }, kDigits),
              ElementsAre(3, 2, 12, 4, 25));
  const auto [first, second] = run([](auto x) { return weft::unzip(weft::zip(x, x * 0.5)); }, Ints{1, 2});
  EXPECT_THAT(first, ElementsAre(1, 2));
  EXPECT_THAT(second, ElementsAre(0.5, 1));
  EXPECT_THAT(run([](auto x) { return weft::map([](auto pair) { return std::get<1>(pair); }, x, -x); }, Ints{1}),
              ElementsAre(-1));
}

TEST(Arrays, AreIndexedAndSliced) {
  const auto parts = [](Array<int, 2> m) {
    return weft::concat(m(1), m(weft::slice(), 1), m(0, weft::slice({}, {}, 2)), m[0][weft::slice(1, 2)],
                        weft::array(m(std::tuple{1, 2})), weft::gather(m(0), weft::array(2, 0)));
  };
  EXPECT_THAT(run(parts, kMatrix), ElementsAre(4, 5, 6, 2, 5, 1, 3, 2, 6, 3, 1));
}

TEST(Arrays, TakeTheValueThatAVariableHasWhenABoundIsMade) {
  const auto parts = [](Array<int> x) {
    weft::Var<int> count = 2;
    const auto front = weft::slice({}, count);
    const weft::Grid grid(count);
    ++count;
    return weft::concat(x(front),
                        weft::launch(grid, x, [](weft::WorkItem item, auto out) { out[item.global_id()] = 0; }));
  };
  EXPECT_THAT(run(parts, kDigits), ElementsAre(3, 1, 0, 0, 4, 1, 5));
}

TEST(Variables, AreAsTheyWereWhenABranchThrowsAsItIsTraced) {
  const auto guarded = [](Val<int> n) {
    weft::Var<int> total = 1;
    const auto gives_up = [&] {
      total = 5;
      throw std::domain_error("no");
    };
    EXPECT_THROW(weft::when(n > 9, gives_up), std::domain_error);
    return total + n;
  };
  EXPECT_EQ(weft::jit(guarded)(3), 4);
}

TEST(Arrays, SpreadATupleInAVariableOrAMutableOverAxes) {
  const auto picks = [](Array<int, 2> m) {
    const weft::Var<std::tuple<int, int>> place = std::tuple{1, 2};
    const auto pick = [&](weft::WorkItem, auto places, auto out) { out[0] = m(places[0]); };
    const auto picked = weft::launch(weft::Grid(1), std::tuple{weft::array(std::tuple{1, 0}), weft::array(0)}, pick);
    return std::tuple{m(place), weft::shape(weft::replicate(place, 0)), std::get<1>(picked)(0)};
  };
  EXPECT_EQ(run(picks, kMatrix), std::tuple(6, std::tuple(1, 2), 4));
}

TEST(Arrays, AreRearranged) {
  const auto moves = [](Array<int, 2> m) {
    return weft::concat(weft::flatten(weft::transpose(m)), weft::reverse(m(0)), weft::rotate(1, m(0)),
                        weft::reshape(weft::extents(3, 2), m)(2), weft::update(m, std::tuple{0, 1}, 9)(0));
  };
  EXPECT_THAT(run(moves, kMatrix), ElementsAre(1, 4, 2, 5, 3, 6, 3, 2, 1, 2, 3, 1, 5, 6, 1, 9, 3));
}

TEST(Arrays, HaveStencilsWithEveryEdge) {
  const auto edges = [](Array<int> x) {
    const auto left = [](auto at) { return at(-1); };
    return weft::concat(weft::stencil(left, weft::wrap, x), weft::stencil(left, weft::clamp, x),
                        weft::stencil(left, weft::mirror, x), weft::stencil(left, weft::fill(9), x));
  };
  EXPECT_THAT(run(edges, Ints{1, 2, 3}), ElementsAre(3, 1, 2, 1, 1, 2, 2, 1, 2, 9, 1, 2));
}

TEST(Collectives, Reduce) {
  const auto totals = [](Array<int> x) {
    return std::tuple{weft::sum(x),
                      weft::product(x),
                      weft::min(x),
                      weft::max(x),
                      weft::any(x > 4),
                      weft::all(x > 1),
                      weft::argmin(x),
                      weft::argmax(x),
                      weft::count([](auto v) { return v % 2; }, x),
                      weft::reduce_comm(weft::maximum{}, 0, x),
                      weft::dot(x, x * 0.5),
                      weft::fold([](auto number, auto digit) { return 10 * number + digit; }, 0, x)};
  };
  EXPECT_EQ(run(totals, kDigits), std::tuple(14, 60, 1, 5, true, false, 1, 4, 4, 5, 26.0, 31415));

  const auto by_axis = [](Array<int, 2> m) {
    return weft::concat(weft::sum(m, weft::axis(0)), weft::max(m, weft::axis(1)), weft::argmin(-m, weft::axis(-1)),
                        weft::reduce(weft::minimum{}, 99, m), weft::matmul(m, m(0)),
                        weft::along(
                            0, [](auto column) { return weft::reverse(column); }, m)(0));
  };
  EXPECT_THAT(run(by_axis, kMatrix), ElementsAre(5, 7, 9, 3, 6, 2, 2, 1, 2, 3, 14, 32, 4, 5, 6));
}

TEST(Collectives, WorkInTheCommonTypeOfNeutralAndElements) {
  EXPECT_EQ(run([](auto x) { return weft::reduce(std::plus{}, 0, x); }, std::vector<std::uint8_t>{200, 200}), 400);
  EXPECT_EQ(run([](auto x) { return weft::reduce(std::plus{}, 0, x); }, Floats{0.25, 0.5}), 0.75f);
  EXPECT_EQ(run([](auto x) { return weft::reduce(std::plus{}, 0, x); }, std::vector<Point>{{1, 2}, {3, 4}}),
            (Point{4, 6}));
}

TEST(Collectives, Scan) {
  const auto scans = [](Array<int> x, Array<int> lengths) {
    return weft::concat(weft::scan(std::plus{}, 0, x), weft::exscan(std::plus{}, 0, x),
                        weft::traverse(std::minus{}, 0, x), weft::segmented_scan(std::plus{}, 0, lengths, x),
                        weft::segmented_reduce(std::plus{}, 0, lengths, x));
  };
  EXPECT_THAT(run(scans, Ints{1, 2, 3}, Ints{1, 0, 2}), ElementsAre(1, 3, 6, 0, 1, 3, -1, -3, -6, 1, 2, 5, 1, 0, 5));
}

TEST(Collectives, SelectAndScatter) {
  const auto selections = [](Array<int> x) {
    const auto large = [](auto v) { return v > 2; };
    return weft::concat(weft::filter(large, x), std::get<1>(weft::partition(large, x)),
                        weft::flat_map([](auto v) { return weft::replicate(v / 2, v); }, x));
  };
  EXPECT_THAT(run(selections, kDigits), ElementsAre(3, 4, 5, 1, 1, 3, 4, 4, 5, 5));

  const auto scatters = [](Array<int> at, Array<int> x) {
    const auto zeros = weft::replicate(3, 0);
    return weft::concat(weft::scatter(zeros, at, x), weft::scatter_unique(zeros, 2 - weft::iota(3), x),
                        weft::histogram(std::plus{}, 0, 3, at, x));
  };
  EXPECT_THAT(run(scatters, Ints{2, -1, 2}, Ints{5, 6, 7}), ElementsAre(0, 0, 7, 7, 6, 5, 0, 0, 12));
}

TEST(Collectives, Sort) {
  const auto orders = [](Array<int> x) {
    return weft::concat(weft::sort(x), weft::sort_by(std::negate{}, x), weft::sort_with(std::greater{}, x),
                        weft::argsort(x));
  };
  EXPECT_THAT(run(orders, Ints{2, 3, 1}), ElementsAre(1, 2, 3, 3, 2, 1, 3, 2, 1, 2, 0, 1));

  const auto groups = [](Array<int> x) {
    const auto [keys, lengths, members] = weft::group_by([](auto v) { return v % 2; }, x);
    return weft::concat(keys, lengths, members, weft::unique(x),
                        weft::array(weft::search_sorted(weft::unique(x), 3.5)));
  };
  EXPECT_THAT(run(groups, kDigits), ElementsAre(0, 1, 1, 4, 4, 3, 1, 1, 5, 1, 3, 4, 5, 2));
}

TEST(Control, EvaluatesOnlyTheBranchTaken) {
  const auto guarded = weft::jit([](Array<int> x, Val<int> i) {
    return weft::if_else(
        i < weft::len(x), [&] { return x(i); }, [] { return 0.5; });
  });
  EXPECT_EQ(guarded(kDigits, 2), 4);
  EXPECT_EQ(guarded(kDigits, 9), 0.5);
}

TEST(Control, Loops) {
  const auto fibonacci = [](Val<int> n) {
    return weft::for_loop(n, std::tuple{0, 1}, [](auto, auto a, auto b) { return std::tuple{b, a + b}; });
  };
  EXPECT_EQ(run(fibonacci, 10), std::tuple(55, 89));
  const auto halve = [](Array<int> x) {
    return weft::while_loop(
        x, [](auto v) { return weft::max(v) > 1; }, [](auto v) { return v / 2; });
  };
  EXPECT_THAT(run(halve, kDigits), ElementsAre(0, 0, 1, 0, 1));
}

TEST(Control, RecursesOverScalarsAndArrays) {
  const auto gcd = weft::recursive([](auto self, Val<Long> a, Val<Long> b) -> Val<Long> {
    return weft::if_else(
        b == 0, [&] { return a; }, [&] { return self(b, a % b); });
  });
  EXPECT_EQ(run(gcd, 12, 18), 6);
  EXPECT_THAT(run([&](auto x) { return weft::map([&](auto v) { return gcd(v, 6); }, x); }, kSix),
              ElementsAre(1, 2, 3, 2, 1, 6));

  const auto quicksort = weft::recursive([](auto self, Array<int> x) -> Array<int> {
    const auto divide = [&] {
      const auto [low, high] = weft::partition([&](auto v) { return v < x(0); }, x(weft::slice(1)));
      return weft::concat(self(low), weft::array(x(0)), self(high));
    };
    return weft::if_else(
        weft::len(x) < 2, [&] { return x; }, divide);
  });
  EXPECT_THAT(run(quicksort, kDigits), ElementsAre(1, 1, 3, 4, 5));
}

TEST(Control, RecursesMutually) {
  const auto is_even = weft::recursive([](auto even, Val<int> n) -> Val<bool> {
    const auto odd = [&](auto m) {
      return weft::if_else(
          m == 0, [] { return false; }, [&] { return even(m - 1); });
    };
    return weft::if_else(
        n == 0, [] { return true; }, [&] { return odd(n - 1); });
  });
  EXPECT_FALSE(run(is_even, 1'000'001));
}

TEST(Control, TracesAndPlaces) {
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(run([](auto x) { return weft::on("cpu", [&] { return weft::trace("seen", x) + 1; }); }, 41), 42);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), AllOf(HasSubstr("seen"), HasSubstr("41")));
}

}  // namespace
}  // namespace api_test
