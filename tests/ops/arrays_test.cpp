#include <algorithm>
#include <limits>

#include "harness.hpp"

namespace weft::test {
namespace {

constexpr Int kGreatest = std::numeric_limits<Int>::max();
constexpr Int kLeast = std::numeric_limits<Int>::min();
const Rows kTwoByThree{{1, 2, 3}, {4, 5, 6}};

Int modulo(__int128 x, Int n) { return static_cast<Int>((x % n + n) % n); }

TEST(Lifting, RepeatsLowerRanksAndChecksEverySize) {
  const Function f("def main(m: i64[_, _], v: i64[_], k: i64) = v * k + m");
  EXPECT_TRUE(f.gives({kTwoByThree, Ints{1, 0, -1}, 10}, {Rows{{11, 2, -7}, {14, 5, -4}}}));
  EXPECT_TRUE(f.gives({matrix({}, 2), Ints{1, 2}, 1}, {matrix({}, 2)}));
  EXPECT_TRUE(f.fails({matrix({}, 3), Ints{1, 2}, 1}, "size mismatch: 2 and 3"));
}

TEST(Lifting, MatchesFieldsByNameAndKeepsTuplesOfArrays) {
  const Function f(R"(def main(a: i64[_], b: i64[_]) =
    (map(v => {x = v, y = -v}, a) + {y = 100, x = 10}, (a, b) * (2, 3), where(a > 1, (a, 0), (0, a))))");
  EXPECT_TRUE(
      f.gives({Ints{1, 2}, Ints{5}}, {Ints{11, 12}, Ints{99, 98}, Ints{2, 4}, Ints{15}, Ints{0, 2}, Ints{1, 0}}));
}

TEST(Lifting, AllFieldsShareOneNest) {
  EXPECT_EQ(count_nodes("def main(ps: {x: f32, y: f32, z: f32}[_, _]) = ps * 2", ir::Kind::Generate), 2);
}

TEST(Lifting, ChecksIntegerDivisionAndPowers) {
  const Function f("def main(a: i64[_], b: i64[_]) = (a / b, a ** b)");
  EXPECT_TRUE(f.gives({Ints{-7, 2}, Ints{2, 10}}, {Ints{-4, 0}, Ints{49, 1024}}));
  EXPECT_TRUE(f.fails({Ints{1, 17}, Ints{1, 0}}, "division by zero: 17"));
  EXPECT_TRUE(f.fails({Ints{3}, Ints{-2}}, "negative exponent: the integer 3 is raised to -2"));
}

TEST(Making, ChecksEveryExtentEvenBesideAZero) {
  const Function f("def main(m: i64, n: i32) = generate((m, n), (i, j) => 10 * i + j)");
  EXPECT_TRUE(f.gives({2, 2}, {Rows{{0, 1}, {10, 11}}}));
  EXPECT_TRUE(f.gives({0, 5}, {matrix({}, 5)}));
  EXPECT_TRUE(f.fails({0, -5}, "size -5 is negative"));
}

TEST(Making, AnEmptyMapKeepsOnlyRowSizesThatNoElementDecides) {
  const Function f("def main(a: i64[_], k: i64) = let r = iota(k) in (map(x => r + x, a), map(iota, a))");
  EXPECT_TRUE(f.gives({Ints{}, 4}, {matrix({}, 4), matrix({}, 0)}));
  EXPECT_TRUE(f.fails({Ints{1, 2}, 4}, "size mismatch"));
}

TEST(Making, ZipsMapsAndUnzips) {
  const Function f("def main(a: i64[_], b: i64[_]) = unzip(mapi((i, p) => (i * p.0, p.1 - i), zip(a, b)))");
  EXPECT_TRUE(f.gives({Ints{5, 6, 7}, Ints{1, 1, 1}}, {Ints{0, 6, 14}, Ints{1, 0, -1}}));
  EXPECT_TRUE(f.fails({Ints{5, 6, 7}, Ints{1}}, "size mismatch: 3 and 1"));
}

TEST(Making, AlongPutsANewVectorWhereTheAxisWas) {
  const Function f(R"(def main(a: i64[_, _, _]) =
    (along(0, sum, a), along(1, v => scan((+), 0, v), a), along(0, v => [v[1]], a), along(2, max, a)))");
  const Data cube = shaped({2, 2, 3}, tabulated(12, std::identity()));
  EXPECT_TRUE(
      f.gives({cube}, {Rows{{6, 8, 10}, {12, 14, 16}}, shaped({2, 2, 3}, Ints{0, 1, 2, 3, 5, 7, 6, 7, 8, 15, 17, 19}),
                       shaped({1, 2, 3}, Ints{6, 7, 8, 9, 10, 11}), Rows{{2, 5}, {8, 11}}}));
}

TEST(Indexing, EverySliceOfAShortVector) {
  const Function f("def main(a: i64[_], low: i64, high: i64, step: i64) = a[low:high:step]");
  const Ints a{0, 1, 2, 3, 4};
  for (Int low = -1; low <= 6; ++low) {
    for (Int high = -1; high <= 6; ++high) {
      for (const Int step : {Int{1}, Int{2}, Int{3}, kGreatest}) {
        Ints picked;
        for (__int128 i = low; i < high; i += step) picked.push_back(static_cast<Int>(i));
        const bool is_valid = 0 <= low && low <= high && high <= 5;
        EXPECT_TRUE(is_valid ? f.gives({a, low, high, step}, {picked})
                             : f.fails({a, low, high, step}, "out of bounds for size 5"));
      }
    }
  }
  EXPECT_TRUE(f.fails({a, 0, 5, 0}, "must be positive, but is 0"));
}

TEST(Indexing, TakesAnyIntegerTypeTuplesAndRows) {
  const Function f("def main(m: i64[_, _], i: u8, j: u64) = (m[i][j], m[(i, j)], m[i], m[:, j], gather(m, [(i, j)]))");
  EXPECT_TRUE(f.gives({kTwoByThree, 1, 2}, {6, 6, Ints{4, 5, 6}, Ints{3, 6}, Ints{6}}));
  EXPECT_TRUE(f.fails({kTwoByThree, 255, 2}, "index 255 is out of bounds for size 2"));
  EXPECT_TRUE(f.fails({kTwoByThree, 0, -1}, "index 18446744073709551615 is out of bounds for size 3"));
}

// Copying a row for each read, or the matrix for each update, would move hundreds of gigabytes.
TEST(Indexing, ReadsThroughARowAndUpdatesInPlace) {
  const Function f(R"(def main(n: i64) =
    let m = loop m = replicate(2, replicate(n, 1)) for i < n - 1 do update(m, (i % 2, i + 1), m[(i + 1) % 2][i] + 1)
    in m[n % 2, n - 1])");
  EXPECT_TRUE(f.gives({200'000}, {200'000}));
}

TEST(Indexing, ARowReadAfterAnUpdateIsTheOldRow) {
  const Function f(R"(def main(m: i64[_, _], v: i64[_]) =
    let copy = m + 0 let old = copy[0] let new = update(copy, 0, v) in (old[1], new))");
  EXPECT_TRUE(f.gives({kTwoByThree, Ints{7, 8, 9}}, {2, Rows{{7, 8, 9}, {4, 5, 6}}}));
  EXPECT_TRUE(f.fails({kTwoByThree, Ints{7}}, "size mismatch: 3 and 1"));
}

TEST(Reshaping, RotatesByAnyDistance) {
  const Function f("def main(a: i64[_], k: i64) = (rotate(k, a), rotate(u64(k), a), rotate(-3, a), reverse(a))");
  for (const Int n : {0, 1, 2, 37}) {
    for (const Int k : {Int{0}, Int{1}, Int{-1}, Int{100}, kGreatest, kLeast}) {
      const auto rotated = [&](__int128 by) { return tabulated(n, [&](Int i) { return modulo(i + by, n); }); };
      EXPECT_TRUE(f.gives({rotated(0), k}, {rotated(k), rotated(static_cast<std::uint64_t>(k)), rotated(-3),
                                            tabulated(n, [&](Int i) { return n - 1 - i; })}));
    }
  }
}

TEST(Reshaping, ConcatenatesRowsOfOneSize) {
  const Function f("def main(a: i64[_, _], b: i64[_, _]) = concat(a, b, b[:0], a, b)");
  EXPECT_TRUE(f.gives({Rows{{1, 2}}, Rows{{3, 4}, {5, 6}}}, {Rows{{1, 2}, {3, 4}, {5, 6}, {1, 2}, {3, 4}, {5, 6}}}));
  EXPECT_TRUE(f.gives({Rows{}, Rows{{3, 4}}}, {Rows{{3, 4}, {3, 4}}}));
  EXPECT_TRUE(f.fails({Rows{{1}}, Rows{{3, 4}}}, "size mismatch in concat"));
}

TEST(Reshaping, ChecksTheNumberOfElementsWithoutOverflow) {
  const Function f("def main(a: i64[_, _], m: i64, n: i64) = (reshape((m, n), a), flatten(transpose(a)))");
  EXPECT_TRUE(f.gives({kTwoByThree, 3, 2}, {Rows{{1, 2}, {3, 4}, {5, 6}}, Ints{1, 4, 2, 5, 3, 6}}));
  EXPECT_TRUE(f.gives({Rows{}, 0, kGreatest}, {matrix({}, kGreatest), Ints{}}));
  EXPECT_TRUE(f.fails({kTwoByThree, 4, 2}, "has 6 elements, but the new shape has 8"));
  EXPECT_TRUE(f.fails({kTwoByThree, -3, -2}, "negative"));
  EXPECT_TRUE(f.fails({Rows{}, Int{1} << 32, Int{1} << 32}, "size overflow in reshape"));
}

TEST(Stencil, EveryEdgeAtAnyOffset) {
  const Function f(R"(def main(a: i64[_], k: i64) =
    let shifted = edge => stencil(at => at(k), edge, a)
    in (shifted(wrap), shifted(clamp), shifted(mirror), shifted(fill(-1))))");
  for (const Int n : {0, 1, 2, 3, 21}) {
    for (const __int128 k : {Int{0}, Int{1}, Int{-1}, Int{5}, Int{-44}, kGreatest, kLeast}) {
      const auto mirrored = [&](Int i) {
        const Int phase = n == 1 ? 0 : modulo(i + k, 2 * n - 2);
        return phase < n ? phase : 2 * n - 2 - phase;
      };
      EXPECT_TRUE(
          f.gives({tabulated(n, std::identity()), static_cast<Int>(k)},
                  {tabulated(n, [&](Int i) { return modulo(i + k, n); }),
                   tabulated(n, [&](Int i) { return std::clamp<__int128>(i + k, 0, n - 1); }), tabulated(n, mirrored),
                   tabulated(n, [&](Int i) { return 0 <= i + k && i + k < n ? i + k : -1; })}));
    }
  }
}

TEST(Stencil, HasAnOffsetForEachAxis) {
  const Function f("def main(m: i64[_, _]) = stencil(at => 10 * at(-1, 0) + at((0, 1)), fill(0), m)");
  EXPECT_TRUE(f.gives({kTwoByThree}, {Rows{{2, 3, 0}, {15, 26, 30}}}));
}

TEST(Stencil, ReadsNothingFromAnArrayKnownToBeEmpty) {
  const Function f(R"(def main(a: i64[0]) =
    let next = edge => stencil(at => at(1), edge, a) in (next(wrap), next(clamp), next(mirror)))");
  EXPECT_TRUE(f.gives({Ints{}}, {Ints{}, Ints{}, Ints{}}));
}

}  // namespace
}  // namespace weft::test
