// Programs at and past the limits of docs/limits.md, under a 4 GB cap on memory. The slow ones run only
// with `ctest -C Large`.

#include <fmt/format.h>

#include "../api/common.hpp"
#include "../cli/shell.hpp"

namespace api_test {
namespace {

/// `pattern` for each k from 1 to `count`, with k as {0} and k - 1 as {1}.
std::string repeated(int count, std::string_view pattern) {
  std::string text;
  for (int k = 1; k <= count; ++k) text += fmt::format(fmt::runtime(pattern), k, k - 1);
  return text;
}

class Limits : public weft::cli::Shell {
 protected:
  /// What the command prints, on either stream.
  std::string outcome_of(const std::string& program, const std::string& arguments, int status) const {
    write("a.weft", program);
    const Result result = run("ulimit -v 4000000; ulimit -t 60; weft run a.weft --threads 2 " + arguments);
    EXPECT_EQ(result.status, status) << result.err.substr(0, 500);
    return result.out + result.err;
  }
};

TEST_F(Limits, TooManyTokens) {
  EXPECT_THAT(outcome_of("def main() = " + std::string(4'000'000, '-') + "1", "", 1),
              AllOf(HasSubstr("a.weft:1:"), HasSubstr("at most 4000000 tokens")));
}

TEST_F(Limits, FunctionsThatReturnLiteralsAndMultiply) {
  const auto chain = [](const std::string& result) {
    return "def f0(x) = if x > 0 then 1 else 2\n" +
           repeated(40, "def f{0}(x) " + result + " = if x > 5 then f{1}(x - 1) else f{1}(x * 2)\n") +
           "def main(n: i64) = f40(n)";
  };
  EXPECT_THAT(outcome_of(chain(""), "10", 1), HasSubstr("declare its result type"));
  EXPECT_EQ(outcome_of(chain("-> i64"), "10 --device interp", 0), "1\n");
}

TEST_F(Limits, EndlessRecursionOverLargeArrays) {
  const std::string program =
      "def f(a: u8[_], left: i64) -> i64 = if left == 0 then i64(a[0]) else f(a + 1, left - 1) / 2 + left\n"
      "def main(n: i64, depth: i64) = f(replicate(n, u8(0)), depth)";
  EXPECT_THAT(outcome_of(program, "1100000 -1", 1),
              AllOf(HasSubstr("a.weft:1:"), HasSubstr("recursion too deep in f")));
  EXPECT_EQ(outcome_of(program, "1100000 4000", 0), "7998\n");
  EXPECT_EQ(outcome_of(program, "10 300000", 0), "599998\n");
}

TEST_F(Limits, ArraysThatAreOnlyHandedOnDoNotCount) {
  EXPECT_EQ(outcome_of("def f(a: i64[n], i: i64) -> i64 = if i == n then 0 else max(f(a, i + 1), a[i])\n"
                       "def main(n: i64) = f(iota(n), 0)",
                       "300000", 0),
            "299999\n");
}

TEST_F(Limits, SlowAKernelWithAThousandInputsWorksOnEveryDevice) {
  write("a.weft", "def main(x0: i64[n]" + repeated(999, ", x{0}: i64[n]") + ") = x0" + repeated(999, " + x{0}"));
  const std::string stand_in = "LD_LIBRARY_PATH='" WEFT_STAND_IN_FOLDER "' ";
  for (const char* device : {"interp", "cpu", "auto", "cuda", "opencl"}) {
    if (device == std::string("opencl") && run("weft devices | grep ^opencl:").status != 0) continue;
    const Result result = run(stand_in + "weft run a.weft --device " + device + repeated(1000, " [1,{0}]"));
    EXPECT_EQ(result.out + result.err, "[1000, 500500]\n") << device;
  }
}

Val<int> countdown(Val<int> n) {
  return weft::if_else(
      n == 0, [&] { return n; }, [&] { return countdown(n - 1); });
}

TEST(TracingLimits, AFunctionThatCallsItselfWithoutSayingSo) {
  EXPECT_THAT(error_of([] { weft::jit(countdown)(3); }),
              AllOf(HasSubstr("limits_test.cpp:"), HasSubstr("'recursive'")));
}

TEST(TracingLimits, SlowAHostLoopWithoutEnd) {
  const auto endless = weft::jit([](Val<Long> x) {
    for (Long k = 0; k >= 0; ++k) x = x * x + k;
    return x;
  });
  EXPECT_THAT(error_of([&] { endless(Long{3}); }),
              AllOf(HasSubstr("limits_test.cpp:"), HasSubstr("2000000 operations")));
}

}  // namespace
}  // namespace api_test
