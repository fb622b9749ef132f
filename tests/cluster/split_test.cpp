// What distributed programs give, and what they send for it.

#include <gmock/gmock.h>

#include "processes.hpp"
#include "text/script.hpp"

namespace weft::tests {
namespace {

using runtime::Datum;
using std::string;
using testing::_;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Le;
using testing::Not;
using testing::Pair;
using testing::ThrowsMessage;
using Sent = std::map<string, std::int64_t>;

const compile::Options kInterpreter{.device = "interp"};
const compile::Options kCpu{.device = "cpu", .threads = 1};
const cluster::Distribution kEverything{.split_from = 0};
constexpr std::int64_t kWord = 8;

Datum number(std::int64_t value) { return {Scalar::of_int(ScalarType::I64, value)}; }

/// Compares the results with the interpreter's on one process.
Sent sent_by(const string& source, const Data& arguments, int processes = 3,
             const cluster::Distribution& distribution = kEverything, const compile::Options& options = kInterpreter) {
  const OnProcesses program(stage(source), processes, options, distribution);
  EXPECT_EQ(difference(Compiled(source, kInterpreter)(arguments), program(arguments)), "")
      << source << " on " << processes;
  return program.bytes();
}

/// For 600 elements on 3 processes. It also tries few elements, and other numbers of processes.
Sent sent_for_vector(const string& body) {
  const string source = "def main(x: i64[n]) = " + body;
  for (const auto& [processes, n] : {std::pair{2, 7}, {4, 3}}) sent_by(source, {sawtooth({n})}, processes);
  return sent_by(source, {sawtooth({600})});
}

/// For 60 by 30 elements on 3 processes.
Sent sent_for_matrix(const string& body) {
  const string source = "def main(x: i64[n, m]) = " + body;
  sent_by(source, {sawtooth({2, 5})});
  return sent_by(source, {sawtooth({60, 30})});
}

auto only(const string& kind, const testing::Matcher<std::int64_t>& bytes = _) {
  return ElementsAre(Pair(kind, bytes));
}
auto gathers_nothing() { return Not(Contains(Key("gather"))); }

TEST(Split, MapsSendNothing) {
  EXPECT_THAT(sent_for_vector("mapi((i, a) => a * i + 1, x)"), IsEmpty());
  EXPECT_THAT(sent_for_vector("[uniform(7, i) for i < n]"), IsEmpty());
  EXPECT_THAT(sent_for_matrix("map(row => scan((+), 0, row), x)"), IsEmpty());
}

TEST(Split, ReductionsSendOneTotalForEachProcessAndKeepTheOrder) {
  EXPECT_THAT(sent_for_vector("sum(x)"), only("reduce", 6 * kWord));
  EXPECT_THAT(sent_for_vector("(argmax(x), min(x))"), only("reduce", Le(18 * kWord)));
  EXPECT_THAT(sent_for_vector("reduce((a, b) => (a.0 * b.0, a.1 * b.0 + b.1), (1, 0), zip(2 * x + 1, x))"),
              only("reduce", 12 * kWord));
}

TEST(Split, ColumnTotalsSendNoRows) {
  EXPECT_THAT(sent_for_matrix("along(0, sum, x)"), only("reduce", 2 * 30 * kWord));
  EXPECT_THAT(sent_for_matrix("reduce((a, b) => if b >= 0 then b else a, -1, flatten(x))"), only("reduce"));
  EXPECT_THAT(sent_for_matrix("matmul(transpose(x), x)"), only("reduce", 2 * 30 * 30 * kWord));
}

TEST(Split, ScansSendOneTotalForEachProcess) {
  EXPECT_THAT(sent_for_vector("scan((+), 0, x)"), only("scan", 6 * kWord));
  EXPECT_THAT(sent_for_vector("exscan((a, b) => (a.0 * b.0, a.1 * b.0 + b.1), (1, 0), zip(2 * x + 1, x))"),
              only("scan", 12 * kWord));
  EXPECT_THAT(sent_for_matrix("scan((+), replicate(m, 0), x)"), gathers_nothing());
}

TEST(Split, StencilsSendTheirHalo) {
  const auto stencil = [](const string& edge) {
    return "stencil(at => at(-1, 0) + 2 * at(1, 1) + at(0, -1), " + edge + ", x)";
  };
  const std::int64_t row = 30 * kWord;
  EXPECT_THAT(sent_for_matrix(stencil("wrap")), only("halo", 6 * row));
  for (const char* edge : {"clamp", "mirror", "fill(5)"})
    EXPECT_THAT(sent_for_matrix(stencil(edge)), only("halo", 4 * row)) << edge;
  EXPECT_THAT(sent_for_vector("stencil(at => at(-2) - at(3), wrap, x)"), only("halo", 15 * kWord));
  EXPECT_THAT(sent_for_vector("[sum([x[(i + k) % n] for k < n / 30]) for i < n]"), only("halo", 3 * 19 * kWord));
  EXPECT_THAT(sent_for_vector("[x[i32(i) / 2 * 2] + x[max(i - 1, 0)] for i < n]"), only("halo", 2 * kWord));
}

TEST(Split, TheInteriorOfAStencilLoadsWholeVectorsFromTheBlock) {
  const OnProcesses program(stage("def main(x: i64[n]) = stencil(at => at(-1) + at(1), wrap, x)"), 2, kCpu,
                            kEverything);
  const string loops = program[0].local().listing(compile::Listing::Loops);
  const string interior = loops.substr(loops.rfind("parallel lanes"));
  EXPECT_THAT(interior, testing::AllOf(HasSubstr("load("), Not(HasSubstr("if(")), Not(HasSubstr("floormod"))));
  // Any other comparison with the counter would end the interior where it starts.
  const std::size_t bounds = loops.rfind("# map");
  const string limits = loops.substr(bounds, loops.find("for(0, 2)", bounds) - bounds);
  std::size_t ends = 0;
  for (std::size_t at = 0; (at = limits.find("= min(", at + 1)) != string::npos;) ++ends;
  EXPECT_EQ(ends, 2U) << "one for the halo and one for the wrap\n" << limits;
}

TEST(Split, AHaloMayBeWiderThanABlock) {
  EXPECT_THAT(sent_for_vector("stencil(at => at(-250) - at(0), wrap, x)"), only("halo", 600 * kWord));
}

TEST(Split, SlidingSlicesSendOnlyTheirOverlap) {
  EXPECT_THAT(sent_for_vector("[sum(x[i:min(i + 4, n)]) for i < n]"), only("halo", 6 * kWord));
  EXPECT_THAT(sent_for_vector("[max(x[max(i - 2, 0):i + 1]) for i < n]"), only("halo", 4 * kWord));
  EXPECT_THAT(sent_for_matrix("[sum(x[max(i - 1, 0):min(i + 2, n)]) for i < n]"), only("halo", 4 * 30 * kWord));
}

TEST(Split, ASmallSampleOfALargeArrayFetchesNoBlocks) {
  const string source = "def main(x: i64[n]) = x[0:n:100]";
  EXPECT_THAT(sent_by(source, {sawtooth({3000})}, 3, {.split_from = 100}), IsEmpty());
}

TEST(Split, ScaledIndicesSendOnlyWhatCrossesABorder) {
  EXPECT_THAT(sent_for_vector("[x[2 * i] + x[(2 * i + 2) % n] for i < n / 2]"), only("halo", 3 * kWord));
  EXPECT_THAT(sent_for_vector("[x[i / 2] + x[(i + 1) / 2 % n] for i < 2 * n]"), only("halo", 3 * kWord));
}

TEST(Split, RearrangementsSendEachRowAtMostOnce) {
  for (const char* body :
       {"reverse(x)", "rotate(n / 2, x)", "x[1:] - x[:n - 1]", "concat(x[n / 2:], [1, 2], x[:n / 2])"})
    EXPECT_THAT(sent_for_vector(body), only("halo", Le(600 * kWord))) << body;
  EXPECT_THAT(sent_for_matrix("transpose(x)"), only("transpose", 2 * 60 * 30 * kWord / 3));
  EXPECT_THAT(sent_for_matrix("reshape((m, n), x)"), IsEmpty());
  EXPECT_THAT(sent_for_matrix("x[n - 1]"), only("rows", 20 * kWord));
}

TEST(Split, SingleElementsComeFromTheirHolder) {
  EXPECT_THAT(sent_for_vector("update(x, 0, x[n - 1])"), only("rows", 2 * kWord));
  EXPECT_THAT(sent_for_matrix("map(row => row - x[1], x)"), only("rows", 2 * 30 * kWord));
}

TEST(Split, HistogramsSendBins) {
  EXPECT_THAT(sent_for_vector("histogram((+), 0, 9, x % 9, x)"), only("histogram", 2 * 9 * kWord));
  EXPECT_THAT(sent_for_matrix("histogram((+), replicate(m, 0), 3, x[:, 0] % 3, x)"), only("histogram", 2 * 90 * kWord));
}

TEST(Split, FiltersMoveOnlyWhatIsKept) {
  EXPECT_THAT(sent_for_vector("filter(a => a < 10, x)"), only("filter", Le(20 * kWord)));
  EXPECT_THAT(sent_for_vector("partition(a => a % 3 == 0, x)"), only("filter", Le(40 * kWord)));
  EXPECT_THAT(sent_for_matrix("filter(row => row[0] % 2 == 0, x)"), gathers_nothing());
  EXPECT_THAT(sent_for_vector("flat_map(a => iota(a % 4), x)"), gathers_nothing());
}

TEST(Split, TheLastDuplicateWinsAScatter) {
  EXPECT_THAT(sent_for_vector("scatter(x, x * 5 % n - 1, iota(n))"), only("scatter", Le(2 * 600 * kWord)));
  EXPECT_THAT(sent_for_matrix("scatter(x, x[:, 0] % n, x + 1)"), only("scatter"));
}

TEST(Split, SortsAreStableAndGatherNothing) {
  EXPECT_THAT(sent_for_vector("sort(x * 37 % 11 - 5)"), only("sort"));
  EXPECT_THAT(sent_for_vector("argsort(map(a => [nan, 0.0, -0.0, -inf, 1.5, -nan][a % 6], x))"), gathers_nothing());
  EXPECT_THAT(sent_for_vector("argsort(x % 2 == 0)"), only("sort"));
  for (const char* body : {"sort_by(a => a % 5, x)", "sort(zip(x % 3, -x, x % 7))", "unique(x % 50)"})
    EXPECT_THAT(sent_for_vector(body), gathers_nothing()) << body;
}

TEST(Split, AnArrayThatALoopDoesNotChangeIsGatheredOnce) {
  const string source = "def main(x: i64[n]) =\n  loop y = x for _ < 5 do\n    map(a => x[a % n] + 1, y)";
  EXPECT_THAT(sent_by(source, {sawtooth({600})}), only("gather", 2 * 600 * kWord));
  const OnProcesses program(stage(source), 2, kInterpreter, kEverything);
  program({sawtooth({10})});
  const cluster::Communication gather = program[1].communications().back();
  EXPECT_EQ(gather.times, 1);
  EXPECT_EQ(gather.site->line, 3);
  EXPECT_THAT(gather.reason, HasSubstr("indices that depend on data"));
}

TEST(Split, LoopsBranchesAndRecursionCarryBlocks) {
  EXPECT_THAT(sent_for_vector("loop y = x while sum(y) > 10 do if len(y) % 2 == 0 then y / 2 else y[1:]"),
              gathers_nothing());
  EXPECT_THAT(sent_for_vector("fold((a, b) => a * 3 + b, 0, x)"), only("gather", 2 * 600 * kWord));
  const string quicksort = R"(
    def main(x: i64[n]) -> i64[_] =
      if n <= 1 then x
      else let p = x[n / 2] in concat(main(filter(a => a < p, x)), filter(a => a == p, x), main(filter(a => a > p, x))))";
  for (const int split_from : {0, 20}) sent_by(quicksort, {sawtooth({130})}, 3, {.split_from = split_from}, kCpu);
}

TEST(Split, SmallWorkSendsNothing) {
  const string source = "def main(n: i64) = sum(sort(scan((+), 0, reverse([i * i % 7 for i < n]))))";
  EXPECT_THAT(sent_by(source, {number(99)}, 2, {.split_from = 100}), IsEmpty());
  EXPECT_THAT(sent_by(source, {number(100)}, 2, {.split_from = 100}), Contains(Key("sort")));
}

TEST(Split, BlocksMayArriveUnevenOrEmpty) {
  const string source = "def main(x: i64[n, m]) = mapi((i, row) => row * i, x)";
  OnProcesses program(stage(source), 3, kInterpreter, {});
  program.block_of = [](std::int64_t rows, int rank, int) {
    return rank == 0 ? cluster::Rows{} : rank == 1 ? cluster::Rows{0, rows - 1} : cluster::Rows{rows - 1, rows};
  };
  const Data arguments{sawtooth({10, 4})};
  EXPECT_EQ(difference(Compiled(source, kInterpreter)(arguments), program(arguments)), "");
}

TEST(Split, AFailedCheckNamesTheWholeArray) {
  const OnProcesses program(stage("def main(x: i64[n], k: i64) = sum([x[i + k] for i < n])"), 3, kCpu, kEverything);
  EXPECT_THAT(
      [&] {
        program({sawtooth({90}), number(1)});
      },
      ThrowsMessage<Error>(HasSubstr("index 90 is out of bounds for size 90")));
  EXPECT_EQ(program({sawtooth({90}), number(0)})[0].scalar.as_int(), 89 * 45);
}

TEST(Split, ATraceIsPrintedOnce) {
  const OnProcesses program(
      stage(R"(def main(x: i64[n]) = trace("total", sum(map(a => if a == 7 then trace("a", a) else a, x))))"), 3, kCpu,
      kEverything);
  testing::internal::CaptureStderr();
  program({sawtooth({9})});
  const string printed = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(printed, '\n'), 2) << printed;
  EXPECT_THAT(printed, testing::AllOf(HasSubstr("a: 7"), HasSubstr("total: 36")));
}

Datum floats(ScalarType type, const std::vector<std::int64_t>& shape) {
  Datum array = allocate_array(type, shape);
  for (std::int64_t k = 0; k < array.count(); ++k)
    Scalar::of_float(type, static_cast<double>(k * k % 1009) / 64).store(array.data() + k * byte_size(type));
  return array;
}

/// On the CPU, with the usual threshold. Sums are grouped differently, so the last bits may differ.
Sent sent_by_example(const string& name, const Data& arguments, const std::vector<bool>& blocks) {
  const text::Script script = text::Script::load(WEFT_SOURCE_FOLDER "/examples/" + name);
  const ir::Module module = script.stage(script.entry("main")).module;
  const OnProcesses program(module, 2, kCpu, {.arrives_as_block = blocks});
  const Datum expected = Compiled(module, kCpu)(arguments)[0];
  const Datum actual = program(arguments)[0];
  EXPECT_EQ(actual.count(), expected.count());
  for (std::int64_t k = 0; k < std::min(actual.count(), expected.count()); ++k) {
    const double value = element_of(expected, k).as_float();
    EXPECT_NEAR(element_of(actual, k).as_float(), value, 1e-9 * std::abs(value)) << name;
  }
  return program.bytes();
}

TEST(SplitExamples, MultigridSendsHalos) {
  const std::int64_t n = 64;
  Sent sent = sent_by_example("multigrid.weft", {number(1), floats(ScalarType::F64, {n, n, n})}, {});
  EXPECT_THAT(sent, gathers_nothing());
  EXPECT_LT(sent["halo"], 30 * n * n * kWord);
}

TEST(SplitExamples, NBodyGathersPositions) {
  const std::int64_t n = 300;
  const Data arguments{number(4), {Scalar::of_float(ScalarType::F64, 1e-9)}, floats(ScalarType::F64, {n, 7})};
  EXPECT_THAT(sent_by_example("nbody.weft", arguments, {false, false, false}), only("gather", Le(4 * 3 * n * kWord)));
}

TEST(SplitExamples, KMeansSendsOnlyItsBins) {
  const Data arguments{floats(ScalarType::F32, {4000, 4}), floats(ScalarType::F32, {5, 4}), number(3)};
  EXPECT_THAT(sent_by_example("placement/kmeans.weft", arguments, {true, false, false}),
              only("histogram", 3 * 2 * (5 * 4 + 5) * 4));
}

}  // namespace
}  // namespace weft::tests
