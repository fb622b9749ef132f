#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness.hpp"

namespace weft::test {
namespace {

/// An operator on rows of two, in .weft and in C++.
struct RowOperator {
  std::string name;
  std::string function;
  std::string neutral_text;
  Ints neutral;
  Ints (*apply)(const Ints&, const Ints&);
  bool commutes;
};

void PrintTo(const RowOperator& op, std::ostream* out) { *out << op.name; }

Ints added(const Ints& a, const Ints& b) { return {a[0] + b[0], a[1] + b[1]}; }
Ints latest(const Ints& a, const Ints& b) { return {b[0] != 0 ? b[0] : a[0], b[1] != 0 ? b[1] : a[1]}; }
Ints composed(const Ints& f, const Ints& g) { return {f[0] * g[0] % 101, (f[1] * g[0] + g[1]) % 101}; }
Ints greater_row(const Ints& a, const Ints& b) { return std::max(a, b); }

class OnRows : public testing::TestWithParam<RowOperator> {
 protected:
  static Function compiled(const std::string& parameters, const std::string& body) {
    return Function("def main(" + parameters + ") = let op = " + GetParam().function +
                    " let ne = " + GetParam().neutral_text + " in " + body);
  }

  /// The neutral element, then each inclusive prefix of `length` rows from `first`.
  static Rows prefixes(const Rows& rows, Int first, Int length) {
    Rows all{GetParam().neutral};
    for (Int i = first; i < first + length; ++i) all.push_back(GetParam().apply(all.back(), rows[i]));
    return all;
  }
};

INSTANTIATE_TEST_SUITE_P(
    Operators, OnRows,
    testing::Values(
        RowOperator{"Lifted", "(+)", "0", {0, 0}, added, true},
        RowOperator{
            "Branching", "(a, b) => map((x, y) => if y != 0 then y else x, a, b)", "[0, 0]", {0, 0}, latest, false},
        RowOperator{"Mixing", "(f, g) => [f[0] * g[0], f[1] * g[0] + g[1]] % 101", "[1, 0]", {1, 0}, composed, false},
        RowOperator{"Choosing",
                    "(a, b) => if a[0] < b[0] || (a[0] == b[0] && a[1] < b[1]) then b else a",
                    "[0, 0]",
                    {0, 0},
                    greater_row,
                    true}),
    testing::PrintToStringParamName());

TEST_P(OnRows, ReduceAndScan) {
  const Function f = compiled("a: i64[_, 2]", "(reduce(op, ne, a), scan(op, ne, a), exscan(op, ne, a))");
  for (const Int n : {0, 1, 2, 63, 64, 65, 129, 16'500}) {
    const Rows rows = random_rows(n, 2, 0, 100);
    const Rows all = prefixes(rows, 0, n);
    EXPECT_TRUE(f.gives({matrix(rows, 2)}, {all.back(), matrix({all.begin() + 1, all.end()}, 2),
                                            matrix({all.begin(), all.end() - 1}, 2)}));
  }
}

TEST_P(OnRows, Segments) {
  const Function f = compiled("lengths: u8[_], a: i64[_, 2]",
                              "(segmented_reduce(op, ne, lengths, a), segmented_scan(op, ne, lengths, a))");
  for (const Ints& lengths : {Ints{}, Ints{0, 0}, Ints{0, 200, 0, 1, 0}, random_ints(700, 0, 5)}) {
    const Rows rows = random_rows(std::accumulate(lengths.begin(), lengths.end(), Int{0}), 2, 0, 100);
    Rows totals;
    Rows scanned;
    for (const Int length : lengths) {
      const Rows all = prefixes(rows, std::ssize(scanned), length);
      totals.push_back(all.back());
      scanned.insert(scanned.end(), all.begin() + 1, all.end());
    }
    EXPECT_TRUE(f.gives({lengths, matrix(rows, 2)}, {matrix(totals, 2), matrix(scanned, 2)}));
  }
}

TEST_P(OnRows, Histogram) {
  const Function f = compiled("is: i32[_], a: i64[_, 2]", "histogram(op, ne, 50, is, a)");
  for (const Int n : {0, 1, 3000}) {
    // An operator that does not commute gets one row a bin.
    const Ints indices = GetParam().commutes ? random_ints(n, -2, 49) : tabulated(n, [](Int i) { return 40 - i; });
    const Rows rows = random_rows(n, 2, 0, 100);
    Rows bins(50, GetParam().neutral);
    for (Int i = 0; i < n; ++i) {
      if (indices[i] >= 0) bins[indices[i]] = GetParam().apply(bins[indices[i]], rows[i]);
    }
    EXPECT_TRUE(f.gives({indices, matrix(rows, 2)}, {bins}));
  }
  EXPECT_TRUE(f.fails({Ints{50}, Rows{{1, 2}}}, "index 50 is out of bounds for size 50"));
}

TEST(Reduce, OnlyAnElementwiseOperatorIsTakenColumnByColumn) {
  const auto loops = [](const std::string& op) {
    return count_nodes("def main(a: i64[_, n, n]) = reduce(" + op + ", 0, a)", ir::Kind::For);
  };
  for (const char* op : {"(+)", "(x, y) => x + y - x * y", "(x, y) => map((p, q) => map(max, p, q), x, y)",
                         "(x, y) => [x[i, j] + y[i, j] for i < n, j < n]"}) {
    EXPECT_EQ(loops(op), 0) << op;
  }
  for (const char* op : {"(x, y) => x + transpose(y)", "(x, y) => x + y[0]", "(x, y) => x + y * iota(n)",
                         "(x, y) => [x[i, j] + j for i < n, j < n]", "(x, y) => x + sum(y)"}) {
    EXPECT_GT(loops(op), 0) << op;
  }
}

TEST(Reduce, ScansRowsOfRecordsOfHigherRank) {
  const Function f(R"(def main(a: i64[_, _, _]) =
    scan((p, q) => p + q, 0, map(m => map(row => map(v => {x = v, y = -v}, row), m), a)))");
  EXPECT_TRUE(f.gives({shaped({2, 2, 2}, Ints{1, 2, 3, 4, 10, 20, 30, 40})},
                      {shaped({2, 2, 2}, Ints{1, 2, 3, 4, 11, 22, 33, 44}),
                       shaped({2, 2, 2}, Ints{-1, -2, -3, -4, -11, -22, -33, -44})}));
}

TEST(Reduce, AnOperatorMayChangeTheShapeOfRows) {
  const Function f("def main(a: i64[_, _]) = reduce((x, y) => concat(x, y), iota(0), a)");
  EXPECT_TRUE(f.gives({Rows{{1, 2}, {3, 4}, {5, 6}}}, {Ints{1, 2, 3, 4, 5, 6}}));
}

TEST(Reduce, MultipliesMatricesInOrder) {
  const Function f("def main(a: i64[_, n, n]) = reduce(matmul, [i64(i == j) for i < n, j < n], a)");
  EXPECT_TRUE(f.gives({shaped({2, 2, 2}, Ints{1, 1, 0, 1, 1, 0, 1, 1})}, {Rows{{2, 1}, {1, 1}}}));
  EXPECT_TRUE(f.gives({shaped({0, 2, 2}, Ints{})}, {Rows{{1, 0}, {0, 1}}}));
}

TEST(Reduce, TheNeutralRowMustFitUnlessThereAreNoRows) {
  const Function f("def main(a: i64[_, _]) = reduce((+), [0, 0], a)");
  EXPECT_TRUE(f.gives({Rows{}}, {Ints{0, 0}}));
  EXPECT_TRUE(f.fails({Rows{{1, 2, 3}}}, "size mismatch in reduce: rows of size 2 and 3"));
}

TEST(Reduce, NamedTotalsTakeAllElements) {
  const Function f(
      "def main(a: i64[_, _]) = (sum(a), product(a), min(a), max(a), any(a > 5), all(a > 1), mean(f64(a)))");
  EXPECT_TRUE(f.gives({Rows{{2, 1, 3}, {4, 6, 5}}}, {21, 720, 1, 6, 1, 0, 3.5}));
  EXPECT_TRUE(f.fails({Rows{{}, {}}}, "of an empty array: axis 1 has size 0"));
}

TEST(Reduce, LongFloatSumsAreExact) {
  EXPECT_TRUE(Function("def main(n: i64) = sum(replicate(n, f32(1)))").gives({1 << 25}, {0x1p25}));
}

TEST(Reduce, ExtremesAreFoundAtTheirFirstIndex) {
  const Function f("def main(a: f32[_]) = (argmin(a), argmax(a), count(x => x > 4, a))");
  for (const Int n : kSizes) {
    if (n == 0) continue;
    const Ints a = random_ints(n, 0, 9);
    EXPECT_TRUE(f.gives(
        {a}, {std::min_element(a.begin(), a.end()) - a.begin(), std::max_element(a.begin(), a.end()) - a.begin(),
              std::count_if(a.begin(), a.end(), [](Int x) { return x > 4; })}));
  }
  EXPECT_TRUE(f.gives({Floats{1, -INFINITY, NAN, INFINITY, NAN}}, {2, 2, 1}));
  EXPECT_TRUE(f.gives({Floats{0.0, -0.0}}, {0, 0, 0}));
  EXPECT_TRUE(f.fails({Floats{}}, "empty"));
}

TEST(Reduce, ProductsOfVectorsAndMatrices) {
  const Function f("def main(m: i64[_, _], v: i64[_]) = (dot(v, v), matmul(m, v), matmul(v, transpose(m)))");
  EXPECT_TRUE(f.gives({Rows{{1, 2, 3}, {4, 5, 6}}, Ints{1, 0, 2}}, {5, Ints{7, 16}, Ints{7, 16}}));
  EXPECT_TRUE(f.fails({Rows{{1, 2}}, Ints{1}}, "size mismatch"));
}

TEST(Fold, CarriesAnyState) {
  const Function f(R"(def main(a: i64[_]) =
    (fold((seen, x) => concat([x], seen), iota(0), a), traverse((pair, x) => [pair[1], x], [0, 0], a)))");
  EXPECT_TRUE(f.gives({Ints{1, 2, 3}}, {Ints{3, 2, 1}, Rows{{0, 1}, {1, 2}, {2, 3}}}));
  EXPECT_TRUE(f.gives({Ints{}}, {Ints{}, matrix({}, 2)}));
}

TEST(Segments, BadLengthsAreErrorsBeforeAnyRead) {
  for (const std::string operation : {"segmented_reduce", "segmented_scan"}) {
    const Function f("def main(lengths: i64[_], a: i64[_]) = " + operation + "((+), 0, lengths, a)");
    const Int huge = Int{1} << 62;
    EXPECT_TRUE(f.fails({Ints{1, 2}, Ints{1, 2}}, "add up to 3, but the array has size 2"));
    EXPECT_TRUE(f.fails({Ints{5, -3}, Ints{1, 2}}, "negative size in " + operation + ": a length is -3"));
    EXPECT_TRUE(f.fails({Ints{huge, huge, huge, huge, 2}, Ints{1, 2}}, "size overflow"));
  }
}

TEST(Segments, TheOperatorNeverJoinsTwoSegments) {
  const Function f(R"(def main(lengths: i64[_], a: i64[_]) =
    segmented_scan((x, y) => assert(x == 0 || y == 0 || x == y, max(x, y)), 0, lengths, a))");
  EXPECT_TRUE(f.gives({Ints{2, 3}, Ints{4, 4, 7, 7, 7}}, {Ints{4, 4, 7, 7, 7}}));
}

TEST(Scatter, TheLastDuplicateWinsAndNegativesAreSkipped) {
  const Function f("def main(is: i64[n]) = scatter(replicate(40, [-1, -1]), is, [[i, 2 * i] for i < n])");
  for (const Int n : kSizes) {
    const Ints indices = random_ints(n, -3, 39);
    Rows expected(40, {-1, -1});
    for (Int i = 0; i < n; ++i) {
      if (indices[i] >= 0) expected[indices[i]] = {i, 2 * i};
    }
    EXPECT_TRUE(f.gives({indices}, {expected}));
  }
}

TEST(Scatter, AHugeUnsignedIndexIsNotNegative) {
  const Function f("def main(is: u64[_], vs: i64[_]) = scatter_unique(iota(3), is, vs)");
  EXPECT_TRUE(f.gives({Ints{2, 0}, Ints{7, 8}}, {Ints{8, 1, 7}}));
  EXPECT_TRUE(f.fails({Ints{-1}, Ints{7}}, "index 18446744073709551615 is out of bounds for size 3"));
  EXPECT_TRUE(f.fails({Ints{1}, Ints{7, 8}}, "size mismatch: 1 and 2"));
}

}  // namespace
}  // namespace weft::test
