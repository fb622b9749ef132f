// What the optimiser must achieve, seen in listings and counts.

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "harness.hpp"
#include "runtime/pool.hpp"

namespace weft::tests {
namespace {

using compile::Listing;
using enum ScalarType;
using std::string;
using testing::HasSubstr;
using testing::Not;

constexpr std::int64_t kLength = 100'000;
constexpr std::int64_t kArrayBytes = 8 * kLength;

int occurrences(const string& text, const string& piece) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(piece, at)) != string::npos; ++at) ++count;
  return count;
}

string ir_of(const string& source) { return Compiled(source)->listing(Listing::Ir); }
runtime::Datum number(std::int64_t value) { return {Scalar::of_int(I64, value)}; }

struct Usage : runtime::PoolStatistics, compile::Statistics {};

/// Of one run on one thread, whose results must be the interpreter's.
Usage usage_of(const string& source, const Data& arguments = {sawtooth({kLength})}) {
  const Compiled program(source, {.device = "cpu", .threads = 1});
  const Data expected = Compiled(source, {.device = "interp"})(arguments);
  runtime::reset_pool_statistics();
  const Data actual = program(arguments);
  const Usage usage{runtime::pool_statistics(), program->statistics()};
  EXPECT_EQ(difference(expected, actual), "") << source;
  return usage;
}

TEST(Fusion, LeavesOneKernelAndNoIntermediateArray) {
  for (const string body : {
           "sum(map(v => v * v, map(v => v + 1, x)))",
           "sum(reverse(x * 2) * rotate(3, x + 1))",
           "let y = x * x + 1 in sum(y * y - y)",
           "sum((x * 3)[1:] - x[:n - 1])",
           "count(p => p.0 < p.1, zip(x * 3, iota(n)))",
           "argmax(x * x - 7 * x)",
           "sum(gather(x, x % n) * 2)",
           "sum(concat(x * 2, x + 1))",
           "sum(stencil(at => at(-1) * at(1), wrap, x))",
           "sum([x[i] * j for i < n, j < 7])",
       }) {
    const Usage usage = usage_of("def main(x: i64[n]) = " + body);
    EXPECT_EQ(usage.launches, 1) << body;
    EXPECT_LT(usage.peak_bytes, kArrayBytes / 10) << body;
  }
}

TEST(Fusion, ReachesIntoScansFiltersAndHistograms) {
  for (const string body : {"scan((+), 0, x * x + 1)", "scan((+), 0, x) * 2 + x", "filter(v => v > 9, x * x + 1)",
                            "flat_map(v => if v > 9 then [v] else [], x * x + 1)",
                            "flat_map(v => if v > 9 then [1] else if v > 5 then [2] else [], x)",
                            "histogram((+), 0, 10, x % 10, x * x)", "scatter_unique(x, reverse(iota(n)), x * x)"}) {
    EXPECT_LT(usage_of("def main(x: i64[n]) = " + body).peak_bytes, kArrayBytes * 8 / 5) << body;
  }
}

TEST(Fusion, KeepsOnlyRowsOfANest) {
  const string source = "def main(x: i64[n]) = map(v => let row = scan(max, 0, x * v) in sum(row - max(row)), x)";
  constexpr std::int64_t kSide = 1000;
  EXPECT_LT(usage_of(source, {sawtooth({kSide})}).peak_bytes, 8 * kSide * kSide / 4);
}

TEST(Fusion, RepeatsNoWork) {
  for (const string use : {"y[1:] + y[:n - 1]", "(sum(y), y * 2)", "y / sum(y)", "[y[i] * y[j] for i < n, j < n]",
                           "stencil(at => at(-1) + at(1), clamp, y)", "y + reverse(y)"}) {
    EXPECT_EQ(occurrences(ir_of("def main(x: f32[n]) = let y = exp(x) in " + use), "exp("), 1) << use;
  }
  // The one exp must not have moved into the inner loop either.
  EXPECT_THAT(ir_of("def main(x: f32[n]) = let y = exp(x) in map(v => sum(y * v), x)"),
              testing::ContainsRegex("\n    %[0-9]+: f32 = exp"));
}

TEST(Fusion, MergesPassesOverTheSameData) {
  for (const string body : {"(sum(x), sum(x * x), max(x))", "(x + 1, x * 2)", "let y = x * x in (y, sum(y))",
                            "(filter(v => v > 9, x), filter(v => v % 2 == 0, x))"}) {
    EXPECT_EQ(usage_of("def main(x: i64[n]) = " + body).launches, 1) << body;
  }
}

TEST(Fusion, CanBeSwitchedOff) {
  const Compiled program("def main(x: i64[n]) = sum(x * reverse(x))",
                         {.device = "cpu", .disabled_passes = {"fuse-vertical", "fuse-horizontal"}});
  program({sawtooth({kLength})});
  EXPECT_EQ(program->statistics().launches, 2);
}

string index_checks_in(const string& body) {
  return ir_of("def main(x: i64[n], y: i64[m], a: i64[n, m], k: i64) = " + body);
}

TEST(Ranges, RemoveChecksThatCannotFail) {
  for (const string body : {
           "[x[i] + x[n - 1 - i] for i < n]",
           "[x[i + 1] - x[i] for i < n - 1]",
           "[x[(i + k) % n] for i < n]",
           "[x[min(i + 1, n - 1)] + x[max(i - 1, 0)] for i < n]",
           "[x[2 * i] + x[2 * i + 1] for i < n / 2]",
           "[x[i / 2] for i < 2 * n]",
           "[if i > 0 then x[i - 1] else 0 for i < n]",
           "[if i < m then y[i] else 0 for i < n]",
           "map(p => if p >= 0 && p < m then y[p] else 0, x)",
           "[sum([x[j] for j < i]) for i < n]",
           "[a[i, j] for j < m, i < n]",
           "[x[i] + y[i] for i < min(n, m)]",
           "loop s = x for i < n do update(s, i, s[i] + 1)",
           "if n > 0 then x[0] + x[n - 1] else 0",
       }) {
    EXPECT_THAT(index_checks_in(body), Not(HasSubstr("out of bounds"))) << body;
  }
}

TEST(Ranges, KeepChecksThatCanFail) {
  for (const string body : {
           "[x[i + 1] for i < n]",
           "[y[i] for i < n]",
           "[x[n - i] for i < n]",
           "[x[i * k] for i < n]",
           "[x[rem(i + k, n)] for i < n]",
           "[x[2 * i + 1] for i < (n + 1) / 2]",
           "[if i <= m then y[i] else 0 for i < n]",
           "map(p => if p < m then y[p] else 0, x)",
           "map(p => if p >= 0 && p + 1 < m then y[p] else 0, x)",
           "[a[j, i] for i < n, j < m]",
           "x[min(0, n - 1)]",
       }) {
    EXPECT_THAT(index_checks_in(body), HasSubstr("out of bounds")) << body;
  }
}

TEST(Calls, InTailPositionBecomeLoops) {
  for (const string definitions : {
           "def f(a: i64, b: i64) -> i64 = if b == 0 then a else f(b, a % b)",
           "def f(a: i64, b: i64) -> bool = a < b || (a % 7 != 0 && f(a - 1, b))",
           "def f(a: i64, b: i64) -> i64 = if a <= 0 then b else g(a - 1, b)\n"
           "def g(a: i64, b: i64) -> i64 = if a % 2 == 0 then f(a, b + 1) else g(a / 2, b)",
       }) {
    const string source = definitions + "\ndef main(x: i64[n]) = map(v => f(v, 12), x)";
    EXPECT_THAT(ir_of(source), Not(HasSubstr("call"))) << definitions;
    EXPECT_THAT(Compiled(source)->listing(Listing::Loops), HasSubstr(" lanes ")) << definitions;
  }
}

TEST(Calls, ForkOnlyIfTheyAreIndependent) {
  const auto plan_of = [](const string& step) {
    return Compiled("def main(x: i64[n]) -> i64 = if n < 9 then sum(x) else " + step)->listing(Listing::Plan);
  };
  EXPECT_THAT(plan_of("main(x[:n / 2]) + main(x[n / 2:])"), HasSubstr("fork"));
  EXPECT_THAT(plan_of("2 * main(x[:n / 2] + 1) + main(filter(v => v > 0, x[n / 2:]))"), HasSubstr("fork"));
  EXPECT_THAT(plan_of("1 + main(x[n / 2:] + main(x[:n / 2]))"), Not(HasSubstr("fork")));
}

TEST(Updates, AllocateNothingForEachTrip) {
  const string swap = "def swap(a, i, j) = update(update(a, i, a[j]), j, a[i])\n";
  for (const string loop : {
           "loop a = x for i < n do update(a, i, a[n - 1 - i] + 1)",
           "loop a = x for i < n do swap(a, i, a[i] % n)",
           "loop a = x for i < n do if a[i] % 3 == 0 then update(a, i, 7) else a",
           "(loop (a, i) = (x, 0) while i < n && a[i] >= 0 do (update(a, i, i), i + 1)).0",
           "(loop (a, b) = (x, x + 1) for i < n do (update(b, i, a[i]), update(a, i, b[i] + 1))).0",
           "loop a = x for i < n do loop b = a for j < 9 do swap(b, i, j)",
           "loop a = x for i < n do let b = update(a, i, 1) in update(b, 0, a[i] + b[0])",
           "fold((a, v) => update(a, v, a[v] + 1), x, x)",
           "fill_from(x, 0)",
       }) {
    const string definitions =
        swap +
        "def fill_from(a: i64[n], i: i64) -> i64[_] = if i == n then a else fill_from(update(a, i, i), i + 1)\n" +
        "def f(x: i64[n]) = " + loop + "\n";
    EXPECT_LT(usage_of(definitions + "def main(x: i64[_]) = f(x)", {sawtooth({1000})}).allocations, 10) << loop;
    EXPECT_LT(usage_of(definitions + "def main(x: i64[_, _]) = map(f, x)", {sawtooth({5, 1000})}).allocations, 50)
        << loop;
  }
}

TEST(Updates, WaitForTheReadersOfTheirArray) {
  for (const string trip : {
           "(update(a, i, i), if a[i] > 3 then update(b, i, a[n - 1 - i]) else b, c)",
           "(if b[i] > 3 then update(a, i, b[n - 1 - i]) else a, update(b, i, i), c)",
           "(update(a, i, i), loop d = b for j < i % 3 do update(d, j, a[j]), c)",
           "(update(a, i, i), let d = update(b, 0, i) in if d[i] > 3 then update(d, i, a[i]) else d, c)",
           "(update(a, i, i), if i > 3 then update(b, i, a[i]) else b, if i > 5 then update(c, i, b[i]) else c)",
           "(if i > 3 then update(a, i, b[i]) else a, update(b, i, i), if i > 5 then update(c, i, a[i]) else c)",
           "(update(a, i, i), update(b, i, path(a, i)), c)",
       }) {
    const string source =
        "def path(a: i64[_], k: i64) -> i64 = if k < 1 then 0 else a[k] + path(a, k / 2)\n"
        "def main(x: i64[n]) = loop (a, b, c) = (x, x + 1, x + 2) for i < n do " +
        trip;
    EXPECT_LT(usage_of(source, {sawtooth({1000})}).allocations, 10) << trip;
  }
}

TEST(Updates, MoveIntoTheBranchThatChoosesThem) {
  for (const string trip : {
           "let b = update(a, i, 0) in if a[i] % 2 == 0 then b else a",
           "let b = update(a, x[i], 0) let c = update(b, i, b[0] + 1) in if a[i] > 9 then a else c",
           "let (b, c) = (update(a, i, 0), update(a, 0, i)) in if a[i] > 50 then b else if a[i] > 9 then c else a",
           "let b = (loop c = a for j < i do update(c, j, i)) in if i == 7 then b else a",
       }) {
    const string source = "def main(x: i64[n]) = loop a = x for i < n do " + trip;
    EXPECT_LT(usage_of(source, {sawtooth({1000})}).allocations, 10) << trip;
  }
}

TEST(Updates, ByScatterAreInPlaceThoughTheValuesComeFromTheDestination) {
  const string source =
      "def main(x: i64[n]) = loop a = x for i < n do scatter(a, [(i + j) % n for j < i % 3], [a[j] for j < i % 3])";
  EXPECT_LT(usage_of(source, {sawtooth({2000})}).peak_bytes, 8 * 2000 * 3 / 2);
}

TEST(Updates, AreInPlaceThroughRecursion) {
  const string source = R"(
def walk(a: i64[_], low: i64, high: i64) -> i64[_] =
  let middle = (low + high) / 2
  in if high - low < 2 then update(a, low, high) else walk(walk(a, low, middle), middle, high)
def main(x: i64[n]) = walk(x, 0, n))";
  EXPECT_LT(usage_of(source, {sawtooth({2000})}).peak_bytes, 8 * 2000 * 3 / 2);
}

TEST(Maps, OverwriteAnArrayThatDiesInThem) {
  const string loop = "def main(x: i64[n]) = loop a = x + 1 for i < x[9] do a * 3 + sum(a)";
  EXPECT_LT(usage_of(loop).peak_bytes, kArrayBytes * 3 / 2);
}

TEST(Slices, AreNotCopiedIfTheyAreContiguous) {
  const string total = "def total(x: i64[n]) -> i64 = if n < 5000 then sum(x) else ";
  for (const string& source : std::vector<string>{
           total + "total(x[:n / 2]) + total(x[n / 2:])\ndef main(x: i64[n]) = total(x)",
           total + "1 + total(x[4000:])\ndef main(x: i64[n]) = total(flatten(reshape((n / 10, 10), x)[1:]))",
           "def main(x: i64[n]) = sum(if x[0] == 0 then x[1:] else x[:9])",
           "def main(x: i64[n]) = sum(loop a = x while len(a) > 9 do a[len(a) / 8 + 1:])",
       }) {
    EXPECT_LT(usage_of(source).peak_bytes, kArrayBytes / 10) << source;
  }
}

TEST(Loops, NeedNoMoreMemoryForMoreTrips) {
  for (const string step : {"stencil(at => at(-1) + at(1), wrap, a)", "scan((+), 0, a) - sum(a)", "sort(a * 7 % 101)",
                            "concat(filter(v => v % 2 == 0, a), filter(v => v % 2 != 0, a)) + i"}) {
    const string source = "def main(x: i64[n], trips: i64) = loop a = x for i < trips do " + step;
    for (const std::int64_t length : {100, 20'000}) {
      const auto peak = [&](int trips) { return usage_of(source, {sawtooth({length}), number(trips)}).peak_bytes; };
      EXPECT_LE(peak(20), peak(4) * 11 / 10) << step << " on " << length;
    }
  }
}

TEST(Loops, DoInvariantWorkOnceThoughItMayFail) {
  for (const string total :
       {"sum(x)", "max(x)", "x[argmax(x)]", "dot(x, y)", "sum(1000 / (x + 1))", "sum(gather(x, y))"}) {
    const Compiled program("def main(x: i64[_], y: i64[_]) = map(v => v - " + total + ", x)");
    program({sawtooth({200}), sawtooth({200})});
    // Inside the map's kernel it would be done for every element.
    EXPECT_THAT(program->kernels(), testing::Contains(testing::Field(&compile::KernelReport::description, "reduce")))
        << total;
    EXPECT_EQ(program({sawtooth({0}), sawtooth({7})})[0].count(), 0) << total;
  }
}

string loops_of_example(const string& file, const string& entry) {
  std::ostringstream text;
  text << std::ifstream(WEFT_SOURCE_FOLDER "/examples/" + file).rdbuf();
  return Compiled(stage(text.str(), entry), {.device = "cpu", .vector_bits = 256})->listing(Listing::Loops);
}

TEST(Schedules, GiveTheExamplesLanes) {
  for (const string entry : {"saxpy", "inner", "black_scholes", "gemm", "min_plus", "prefix", "positives", "spmv",
                             "kmeans_step", "sobel", "mandelbrot"}) {
    EXPECT_THAT(loops_of_example("kernels.weft", entry), HasSubstr(" lanes ")) << entry;
  }
  for (const string file : {"attention.weft", "nbody.weft"}) {
    EXPECT_THAT(loops_of_example(file, "main"), HasSubstr(" lanes ")) << file;
  }
}

TEST(Schedules, KeepAShortVectorThatALoopCarriesInRegisters) {
  for (const string loop : {
           "loop s = row for _ < k do s + [s[1], -s[0], s[2] * s[0]] / 8",
           "loop s = row while s[0] < k do [s[0] + 1, s[2], s[1]]",
           "loop s = row for i < k do if s[0] > s[1] then [s[1], s[2], i] else s",
           "loop s = row for _ < k do loop t = s for _ < k do [t[2], t[0] + s[1], t[1]]",
           "(loop m = [row, row] for _ < k do [m[1] + 1, m[0] * m[1]])[1]",
       }) {
    const string source = "def main(a: i64[_, 3], k: i64) = map(row => " + loop + ", a)";
    EXPECT_THAT(Compiled(source)->listing(Listing::Loops), Not(HasSubstr("allocate"))) << loop;
    EXPECT_LT(usage_of(source, {sawtooth({50, 3}), number(20)}).allocations, 3) << loop;
  }
}

TEST(Schedules, LeaveInMemoryAShortVectorThatIsUpdated) {
  EXPECT_LT(usage_of("def main(x: i64[n]) = loop s = [0, 0, 0] for i < n do "
                     "let t = update(s, x[i] % 3, i) in if i == 77 then [i, 1, 2] else t")
                .allocations,
            10);
}

TEST(Schedules, CarryNoUnchangedArrayThroughTailCallsThatCheck) {
  const string search =
      "def find(a: i64[_], v: i64, low: i64, high: i64) -> i64 = if high - low < 2 then low else\n"
      "  let middle = assert(low < high, (low + high) / 2)\n"
      "  in if a[middle] > v then find(a, v, low, middle) else find(a, v, middle, high)\n"
      "def main(x: i64[n]) = map(v => find(x, v, 0, n), x)";
  EXPECT_THAT(Compiled(search)->listing(Listing::Loops), Not(HasSubstr("* = declare")));
}

TEST(Schedules, RunALoopOverShortWindowsAsOneKernel) {
  for (const string window : {"a[max(0, i - 5):i]", "a[i:min(i + k, n)]", "a[max(i - k, 0):min(n, i + k + 1)]"}) {
    const string source = "def main(x: i64[n], k: i64) = loop a = x for i < n do update(a, i, sum(" + window + ") % 9)";
    EXPECT_EQ(usage_of(source, {sawtooth({kLength}), number(5)}).launches, 1) << window;
  }
}

TEST(Schedules, GiveShortSortsLanes) {
  for (const string definition : {
           "(a: u8[_, _]) = stencil(at => sort(flatten([at(i - 1, j - 1) for i < 3, j < 3]))[4], clamp, a)",
           "(a: u8[_, _]) = stencil(at => sort(flatten([at(i - 2, j - 2) for i < 5, j < 5]))[12], clamp, a)",
           "(a: f32[_, 5]) = map(row => sort(row)[2], a)",
           "(a: f32[_, 4]) = map(argsort, a)",
       }) {
    const string loops = Compiled("def main" + definition)->listing(Listing::Loops);
    EXPECT_THAT(loops, HasSubstr(" lanes ")) << definition;
    EXPECT_THAT(loops, Not(HasSubstr("sort"))) << definition;
    EXPECT_THAT(loops, Not(HasSubstr("scratch"))) << definition;
  }
  EXPECT_THAT(ir_of("def main(a: f32[_, 100]) = map(sort, a)"), HasSubstr("sort"));
}

TEST(Schedules, JamContractions) {
  EXPECT_THAT(loops_of_example("kernels.weft", "gemm"), HasSubstr(" jam "));
  EXPECT_THAT(loops_of_example("kernels.weft", "min_plus"), HasSubstr(" jam "));
  EXPECT_THAT(loops_of_example("attention.weft", "main"), HasSubstr(" jam "));
  for (const string product :
       {"matmul(a, b)", "matmul(transpose(a), b)", "matmul(a, transpose(b))",
        "map(p => map(q => sum(abs(p - q)), b), a)", "[sum([a[p / n, l] * b[l, p % n] for l < n]) for p < n * n]",
        "let (a, b) = (flatten(a), flatten(b)) in [sum([a[i * n + l] * b[l * n + j] for l < n]) for i < n, j < n]"}) {
    EXPECT_THAT(Compiled("def main(a: f32[n, n], b: f32[n, n]) = " + product)->listing(Listing::Loops),
                HasSubstr(" jam "))
        << product;
  }
}

TEST(Schedules, WideTilesAndTheirRemaindersRoundAlike) {
  // Every column is the same, so every column of the product must be.
  const Compiled spread(R"(
    def main(n: i64, k: i64) =
      let a = [sin(f32(i * k + l)) for i < 13, l < k]
      let b = [cos(f32(l + j / n)) for l < k, j < n]
      let c = matmul(a, b)
      in sum(flatten([i64(c[i, j] != c[i, 0]) for i < 13, j < n])))");
  EXPECT_THAT(spread->listing(Listing::Loops), HasSubstr(" jam "));
  for (const std::int64_t columns : {1, 32, 33, 64, 65, 96, 97, 130}) {
    const Data sizes{{.scalar = Scalar::of_int(ScalarType::I64, columns)},
                     {.scalar = Scalar::of_int(ScalarType::I64, 700)}};
    EXPECT_EQ(element_of(spread(sizes)[0], 0).as_int(), 0) << columns;
  }
}

TEST(Schedules, LanesShareTheCountOfAWhileLoop) {
  const Compiled search("def main(x: i64[n], t: i64[m]) = map(v => loop k = 0 while k < m && t[k] <= v do k + 1, x)");
  search({sawtooth({1000}), sawtooth({50})});
  for (const compile::KernelReport& kernel : search->kernels()) {
    EXPECT_GT(kernel.lanes, 1);
    for (const compile::Remark& remark : kernel.remarks) EXPECT_NE(remark.kind, compile::Remark::Kind::Gather);
  }
}

TEST(Programs, GrowLinearlyHoweverMuchTheyShare) {
  for (const string step : {"a * 3 + x", "a * a + a", "(a + 1) * (a - 1)", "a + reverse(a)", "a - sum(a)",
                            "stencil(at => at(-1) + at(1), clamp, a)", "rotate(1, a)", "if a[0] > 0 then a else -a"}) {
    const auto lines = [&](int steps) {
      string source = "def main(x: i64[n]) = let a = x\n";
      for (int k = 0; k < steps; ++k) source += "let a = " + step + "\n";
      return occurrences(ir_of(source + "in a"), "\n");
    };
    EXPECT_LE(lines(80), 5 * lines(20)) << step;
  }
}

}  // namespace
}  // namespace weft::tests
