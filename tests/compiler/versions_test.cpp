// Sizes choose between versions of a kernel. Each case here is sized for one version, which must run and be right.

#include <gmock/gmock.h>

#include "harness.hpp"
#include "runtime/pool.hpp"

namespace weft::tests {
namespace {

using Shape = std::vector<std::int64_t>;
using std::string;

constexpr std::string_view kDefinitions = R"(
def affine(p, q) = (p.0 * q.0, p.1 * q.0 + q.1)
def pairs(v) = zip(v | 1, v * v)
def places(x, bins) = mapi((i, v) => (i * 7919 + v) % (bins + 1) - 1, x)
def total(x: i64[n]) -> i64 = if n < 40 then sum(x * iota(n)) + 9 / (x[0] + 1) else 3 * total(x[:n / 3]) + total(x[n / 3:])
)";

string program_for(const Shape& shape, const string& body) {
  return string(kDefinitions) + "def main(x: i64[" + (shape.size() == 1 ? "n" : "m, n") + "]) = " + body;
}

void expect_version(const string& description, const Shape& shape, const string& body) {
  SCOPED_TRACE(body);
  const ir::Module module = stage(program_for(shape, body));
  const Data arguments{sawtooth(shape)};
  const Data expected = Compiled(module, {.device = "interp"})(arguments);
  std::vector<string> launched;
  for (const auto& [threads, bits] : {std::pair(1, 512), {2, 128}, {7, 256}}) {
    const Compiled program(module, {.device = "cpu", .threads = threads, .vector_bits = bits});
    EXPECT_EQ(difference(expected, program(arguments)), "") << threads << " threads";
    for (const compile::KernelReport& kernel : program->kernels()) launched.push_back(kernel.description);
  }
  EXPECT_THAT(launched, testing::Contains(description));
}

TEST(Versions, ChunksKeepTheirOrder) {
  expect_version("reduce", {300'007}, "reduce(affine, (1, 0), pairs(x))");
  expect_version("scan", {100'003}, "(scan(affine, (1, 0), pairs(x)), exscan((+), 0, u8(x)))");
  expect_version("compact", {100'003}, "partition(p => p.0 % 3 == 0, zip(i8(x), f32(iota(n))))");
  expect_version("expand", {100'003}, "flat_map(v => iota(v % 4) + v, x)");
}

TEST(Versions, FewLongRowsAreSpreadOverThreads) {
  expect_version("scan", {2, 600'011}, "map(row => scan((+), 0, row * row / 3 - row / 7), x)");
}

TEST(Versions, TilesCoverEveryElement) {
  expect_version("map in tiles", {3, 100'003}, "stencil(at => at(-1, 1) - 2 * at(1, -1), mirror, i16(x))");
  expect_version("map in tiles", {37, 523}, "let a = f32(x) in matmul(a, transpose(a[:19]))");
  expect_version("map in tiles", {1031, 7}, "let a = i32(x) in matmul(a, transpose(a[:35]))");
  expect_version("map in tiles", {261, 35},
                 "[reduce(affine, (1, 0), [(x[l, i] | 1, x[l, j]) for l < m]) for i < 13, j < n]");
}

TEST(Versions, ResultsBeyondTheCacheAreStreamedAtAnyAlignment) {
  expect_version("map in tiles", {1777}, "[i * j + x[j] for i < n, j < n]");
  expect_version("scan", {1777}, "scan((+), 0, iota(n * n))");
}

TEST(Versions, HistogramsInPrivateCopies) {
  expect_version("histogram in private copies", {200'003}, "histogram(max, lowest, 37, places(x, 37), x * iota(n))");
  expect_version("histogram in private copies", {100'003, 3}, "histogram((+), [0, 0, 0], 5, places(x[:, 0], 5), x)");
}

TEST(Versions, ScattersByDestination) {
  expect_version("scatter by destination", {200'003}, "scatter(x[:1001], places(x, 1001), iota(n))");
  expect_version("scatter by destination", {200'003}, "histogram((+), 0, n / 3, places(x, n / 3), x)");
  expect_version("scatter by destination", {100'003, 3}, "scatter(x[:5], places(x[:, 0], 5), x)");
}

TEST(Versions, LoopsAndCallsOfEitherSize) {
  const string smoothing = "loop a = x for i < 3 do stencil(at => at(-1) + i * at(1), wrap, a)";
  expect_version("loop", {101}, smoothing);
  expect_version("map", {100'003}, smoothing);
  expect_version("call of total", {100'003}, "total(x)");
}

TEST(Versions, FailInALateChunkWithoutLeaking) {
  const Shape shape{200'003};
  const Data arguments{sawtooth(shape)};
  for (const string use :
       {"sum(y)", "scan((+), 0, y)", "filter(v => v > 3, y)", "flat_map(v => iota(v % 3), y)", "sort(y)",
        "histogram((+), 0, 9, places(x, 9), y)", "scatter(x, places(y, n), x)", "total(update(x, n - 27, -1)[n - 27:])",
        "total(where(iota(n) > n - 90, -1, x))", "mapi((i, v) => sum(sort(iota(v % 5)) / (n - 77 - i)), x)"}) {
    const Compiled program(program_for(shape, "let y = mapi((i, v) => v / (n - 77 - i), x) in " + use),
                           {.device = "cpu", .threads = 7});
    runtime::reset_pool_statistics();
    EXPECT_THAT([&] { program(arguments); }, testing::ThrowsMessage<Error>(testing::HasSubstr("division by zero")))
        << use;
    EXPECT_EQ(runtime::pool_statistics().live_bytes, 0) << use;
  }
}

}  // namespace
}  // namespace weft::tests
