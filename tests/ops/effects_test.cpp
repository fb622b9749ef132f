#include <gmock/gmock.h>

#include "harness.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;

TEST(Random, UniformIsPhiloxToTheBit) {
  // Philox4x32-10 of a zero key and counter begins 6627e8d5 e169c58d.
  const Function f("def main(seed: i32, i: u64) = uniform(seed, i)");
  EXPECT_TRUE(f.gives({0, 0}, {static_cast<double>(0x6627e8d5e169c58dULL >> 11) * 0x1p-53}));
}

TEST(Random, DrawsHaveTheRightMomentsAndAreUnrelated) {
  const Function f(R"(def main(seed: i64, n: i64) =
    let u = uniform(seed, iota(n)) - 0.5
    let z = normal(seed, iota(n))
    let others = (uniform(seed + (1 << 32), iota(n)), uniform(seed, iota(n) + (1 << 32)))
    in [mean(u), mean(u * u) - 1 / 12, mean(z), mean(z * z) - 1, (mean(z * z * z * z) - 3) / 8,
        mean(u * z * z), 4 * mean(u * others.0), 4 * mean(u * others.1)])");
  for (const std::vector<Data>& result : f.results({3, 40'000})) {
    for (const Scalar deviation : result[0].elements) EXPECT_NEAR(deviation.as_float(), 0, 0.025);
  }
}

TEST(Assert, FailsEvenIfItsValueIsUnusedAndShowsWhatItCompared) {
  const Function f(R"(def main(x: i64, a: i64[_]) =
    let _ = assert(x < 10, "{small}", x) in assert(a > 0, x))");
  EXPECT_TRUE(f.gives({3, Ints{1}}, {3}));
  EXPECT_TRUE(f.fails({12, Ints{1}}, "assertion failed: {small} (12 < 10 is false)"));
  EXPECT_TRUE(f.fails({3, Ints{1, 0}}, "assertion failed"));
}

TEST(Trace, PrintsScalarsRecordsAndTheStartOfArrays) {
  const Function f(R"(def main(n: i64) =
    let _ = trace("{p}", {x = n, y = (1.5, true)})
    let _ = trace("all", (iota(0), [[1, n]], iota(n))) in n)");
  testing::internal::CaptureStderr();
  const std::size_t devices = f.results({9}).size();
  std::string expected;
  for (std::size_t device = 0; device < devices; ++device) {
    expected +=
        "{p}: {x = 9, y = (1.5, true)}\nall.0: i64[0]\nall.1: i64[1, 2] 1, 9\nall.2: i64[9] 0, 1, 2, 3, 4, 5, ...\n";
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), expected);
}

TEST(Refusals, NameTheOperationAndTheTypes) {
  const std::pair<std::string, std::string> cases[] = {
      {"v + k", "'+' needs operands of one type, but got f32[_] and i32"},
      {"sqrt(k)", "sqrt takes floats, but got i32"},
      {"(k, k) + (k, k, k)", "cannot match the parts of (i32, i32) and (i32, i32, i32)"},
      {"where(k, v, v)", "the condition of where must be bool, but is i32"},
      {"ps.z", "has no field 'z'"},
      {"sum(v > 0)", "sum takes numbers, but got bool[_]"},
      {"mean(iota(k))", "mean takes floats, but got i64[_]"},
      {"len(k)", "len needs an array, but got i32"},
      {"v[k, k]", "f32[_] has rank 1, but is given 2 indices"},
      {"v[v[0]]", "an index must be an integer or a tuple of integers, but is f32"},
      {"map(x => (x, v), v)", "map would make an array of (f32, f32[_])"},
      {"zip(v, [v])", "zip needs arrays of one rank, but got f32[_] and f32[_, _]"},
      {"transpose(ps)", "transpose needs an array of rank 2 or more, but got {x: f32, y: f32}[_]"},
      {"concat(v, iota(k))", "must be f32[_], but is i64[_]"},
      {"reduce((<), 0, v)", "the result of the operator of reduce must be f32, but is bool"},
      {"scan((+), k, v)", "the neutral element of scan must be f32, but is i32"},
      {"filter(x => x, v)", "the result of the predicate of filter must be bool, but is f32"},
      {"flat_map(x => x, v)", "the function of flat_map must give an array, but gives f32"},
      {"scatter(v, v, v)", "the indices of scatter must be a vector of integers, but are f32[_]"},
      {"stencil(at => at(1, 1), wrap, v)", "its rank is 1, but it got 2"},
      {"along(1, sum, v)", "f32[_] has rank 1, so it has no axis 1"},
      {"dot(v, iota(k))", "dot needs elements of one type, but got f32[_] and i64[_]"},
      {"uniform(k, v)", "uniform takes an integer seed and counter, but got i32 and f32[_]"},
      {R"(on("abacus", () => k))", R"(there is no device "abacus")"},
  };
  for (const auto& [body, words] : cases) {
    EXPECT_THAT(refusal_of("def main(v: f32[_], k: i32, ps: {x: f32, y: f32}[_]) = " + body), HasSubstr(words));
  }
}

TEST(Refusals, PointAtTheOperationAndNotIntoItsFunction) {
  EXPECT_THAT(refusal_of("def twice(x) = x + x\ndef main(v: f32[_]) = filter(twice, v)"),
              testing::StartsWith("test.weft:2:"));
}

}  // namespace
}  // namespace weft::test
