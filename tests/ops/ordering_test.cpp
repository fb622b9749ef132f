#include <algorithm>
#include <cmath>
#include <map>

#include "harness.hpp"

namespace weft::test {
namespace {

Ints stable_order(Int n, const std::function<bool(Int, Int)>& less) {
  Ints order = tabulated(n, std::identity());
  std::stable_sort(order.begin(), order.end(), less);
  return order;
}

TEST(Selecting, FilterAndPartitionKeepTheOrderOfRowsAndTuples) {
  const Function f(R"(def main(a: i64[_, 2]) =
    (partition(row => row[0] < row[1], a), filter((x, y) => x < y, zip(a[:, 0], a[:, 1])).1))");
  for (const Int n : kSizes) {
    const Rows rows = random_rows(n, 2, 0, 9);
    Rows passed;
    Rows failed;
    for (const Ints& row : rows) (row[0] < row[1] ? passed : failed).push_back(row);
    const Ints seconds = tabulated(std::ssize(passed), [&](Int i) { return passed[i][1]; });
    EXPECT_TRUE(f.gives({matrix(rows, 2)}, {matrix(passed, 2), matrix(failed, 2), seconds}));
  }
}

TEST(Selecting, FlatMapJoinsVectorsAndRows) {
  const Function f(R"(def main(a: i64[_]) =
    (flat_map(iota, a), flat_map(k => [[k, i] for i < k], a), flat_map(k => replicate(k, iota(min(k, 1)) + k), a)))");
  for (const Int n : {1, 2, 7, 1025}) {
    const Ints a = n == 1 ? Ints{3} : random_ints(n, 0, 4);
    Ints counted;
    Rows pairs;
    Rows singles;
    for (const Int k : a) {
      for (Int i = 0; i < k; ++i) {
        counted.push_back(i);
        pairs.push_back({k, i});
        singles.push_back({k});
      }
    }
    EXPECT_TRUE(f.gives({a}, {counted, matrix(pairs, 2), singles}));
  }
  EXPECT_TRUE(f.gives({Ints{}}, {Ints{}, matrix({}, 2), Rows{}}));
  EXPECT_TRUE(f.fails({Ints{1, -1}}, "negative"));
}

// Making each piece twice would take 2^50 steps.
TEST(Selecting, FlatMapUnderRecursionMakesEachPieceOnce) {
  const Function f(R"(
    def descend(depth: i64) -> i64[_] = if depth == 0 then [7] else flat_map(descend, [0, depth - 1])
    def main(depth: i64) = descend(depth))");
  EXPECT_TRUE(f.gives({50}, {Ints(51, 7)}));
}

TEST(Sorting, EveryFormIsStable) {
  const Function f(R"(def main(a: i64[n, 2]) =
    (argsort(a[:, 0]), argsort(a), sort_by(i => (a[i, 0], a[i, 1]), iota(n)),
     sort_with((i, j) => a[i, 0] > a[j, 0], iota(n)), sort(a)))");
  for (const Int n : kSizes) {
    Rows rows = random_rows(n, 2, -9, 9);
    const Data given = matrix(rows, 2);
    const Ints ascending = stable_order(n, [&](Int i, Int j) { return rows[i][0] < rows[j][0]; });
    const Ints by_rows = stable_order(n, [&](Int i, Int j) { return rows[i] < rows[j]; });
    const Ints descending = stable_order(n, [&](Int i, Int j) { return rows[i][0] > rows[j][0]; });
    std::sort(rows.begin(), rows.end());
    EXPECT_TRUE(f.gives({given}, {ascending, by_rows, by_rows, descending, matrix(rows, 2)}));
  }
}

TEST(Sorting, NanIsLastAndZerosAreEqual) {
  const Function f("def main(a: f64[_]) = (sort(a), unique(a), search_sorted(sort(a), a))");
  EXPECT_TRUE(
      f.gives({Floats{NAN, 0.0, -1, -0.0, -NAN, INFINITY}},
              {Floats{-1, 0.0, -0.0, INFINITY, NAN, NAN}, Floats{-1, 0.0, INFINITY, NAN}, Ints{4, 1, 0, 1, 4, 3}}));
}

TEST(Sorting, AComparisonThatIsNoOrderLosesNoElement) {
  const Function f(R"(def main(n: i64, seed: i64) =
    all(sort(sort_with((i, j) => uniform(seed, i * n + j) < 0.5, iota(n))) == iota(n)))");
  EXPECT_TRUE(f.gives({1000, 1}, {1}));
  EXPECT_TRUE(f.fails({3000, 1}, "not a consistent order"));
}

TEST(Sorting, GroupsAndSearchesByTuplesAndRows) {
  const Function f(R"(def main(a: i64[n, 2]) =
    (group_by(i => (a[i, 0], a[i, 1] > 0), iota(n)), unique(a), search_sorted(unique(a), [0, 1])))");
  for (const Int n : kSizes) {
    Rows rows = random_rows(n, 2, -3, 3);
    const Data given = matrix(rows, 2);
    std::map<Ints, Ints> groups;
    for (Int i = 0; i < n; ++i) groups[{rows[i][0], rows[i][1] > 0}].push_back(i);
    Rows columns(4);
    for (const auto& [key, members] : groups) {
      columns[0].push_back(key[0]);
      columns[1].push_back(key[1]);
      columns[2].push_back(std::ssize(members));
      columns[3].insert(columns[3].end(), members.begin(), members.end());
    }
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    const Int found = std::lower_bound(rows.begin(), rows.end(), Ints{0, 1}) - rows.begin();
    EXPECT_TRUE(f.gives({given}, {columns[0], columns[1], columns[2], columns[3], matrix(rows, 2), found}));
  }
}

TEST(Nesting, CollectivesWorkInsideAMap) {
  const Function f(R"(def main(m: i64[_, n]) = m |> map(row =>
    [sort_with((>), row)[0], len(unique(row)), sum(flat_map(iota, row)), histogram((+), 0, 4, row, row)[3],
     segmented_scan((+), 0, [1, n - 1], row)[n - 1], len(partition(x => x > 1, row).1), group_by(x => x, row).1[0]]))");
  EXPECT_TRUE(f.gives({Rows{{1, 3, 3, 0}, {2, 2, 2, 2}}}, {Rows{{3, 3, 6, 6, 6, 2, 1}, {2, 1, 4, 0, 6, 0, 4}}}));
}

}  // namespace
}  // namespace weft::test
