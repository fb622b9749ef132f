// Loads and stores that follow a pattern must be made a vector at a time, and touch nothing outside their arrays.

#include <gmock/gmock.h>

#include "trial.hpp"

namespace weft::tests {
namespace {

using compile::Listing;
using enum ScalarType;
using std::string;
using testing::HasSubstr;

constexpr std::array kVectorBits{128, 256, 512};

/// Bodies over the vectors in0 and in1 of size n, and the matrices in2[n, m], in3[m, n] and in4[n, 3].
constexpr std::array kDividedIndices{
    "[in0[i / 2] for i < 2 * n]",
    "[in0[quot(i, 3)] for i < 3 * n]",
    "[in0[i >> 2] for i < 4 * n]",
    "[in0[((i - 1) / 2) % n] + in0[i / 2] for i < 2 * n]",
    "[in0[min((i + 1) / 2, n - 1)] + in1[max((i - 3) / 5, 0)] for i < 2 * n]",
    "[if i % 2 == 0 then in0[i / 2] else in1[i / 2] for i < 2 * n]",
    "[in2[i / 2, j / 2] for i < 2 * n, j < 2 * m]",
};
/// These may keep a check.
constexpr std::array kShortRows{
    "[in0[rem(i, 3)] * in1[i & 7] for i < n]",
    "[in3[i % 2, i / 2] for i < 2 * n]",
    "in4[:, 0] + in4[:, 2]",
    "[[in0[i], in1[i]] for i < n]",
    "[[in4[i, 2], in4[i, 0], in0[i]] for i < n]",
    "[[in0[i], in1[i], in1[i], in0[i] + in1[i], in0[i], in1[i]] for i < n]",
};
/// These may keep a gather too, at their edges or for some sizes.
constexpr std::array kOthers{
    "[in0[n - 1 - (2 * n - 1 - i) / 2] for i < 2 * n]",
    "[in0[(i + k) / 7] for i < n]",
    "[if i / 3 < n && in0[i / 3] > 2 then in1[i % 4] else in0[0] for i < 4 * n]",
    "stencil(at => at(-1) + at(2), mirror, in0)",
    "[in0[(i - k) / 2] for i < n]",
    "[in0[quot(i - 2, 3)] for i < n]",
    "[in0[i / 2 + 1] for i < 2 * n - k]",
    "[in0[i / 2 * 2] + in1[i - i % 4] + in0[i / 2 / 3] + in1[(i / 2 + i / 3) % n] for i < n]",
    "[in0[(i + highest - 40) / 2 % n] + in1[(i + highest - 40) % 3] for i < n]",
    "[in0[(i / 2) % k] for i < n]",
    "[(i % 3, (i + k) / 5, if (i - 9) / 4 < k then in0[i] else in1[i]) for i < n]",
    "[in0[min(i, n - 1 - i)] + in1[max(i, 2 * k - i) % n] for i < n]",
    "filter(v => v > 2, [in0[i / 2] for i < 2 * n])",
    "scan(max, lowest, [in0[i / 3] for i < 3 * n])",
    "[in2[p / m, p % m] for p < n * m]",
    "[in3[p % m, p / m] for p < n * m]",
    "[in0[p % n] + in1[p / n / m] + in0[p / (n * m)] + in3[p / n % m, 0] for p < 2 * n * m]",
    "reduce(max, lowest, [in0[p / 32] + in1[p % n] for p < 32 * n])",
    "filter(v => v > 2, [in0[p % n] for p < n * m])",
    "[in0[p % k] for p < n]",
    "transpose(in2)",
    "(transpose(in3) + in2, transpose(in3))",
    "[loop s = in0[i] for l < m do max(s, in3[l, j]) - in2[i, l] for i < n, j < n]",
    "[(loop (s, t) = (in0[j], in1[i]) for l < n do (t, if s > in2[l, j] then in3[i, l] else s)).0 for i < m, j < m]",
};

Sample sample_of(const string& body, ScalarType type, int vector_bits) {
  return {.body = {.text = body},
          .inputs = {{"in0", {type, {{"n"}}}},
                     {"in1", {type, {{"n"}}}},
                     {"in2", {type, {{"n"}, {"m"}}}},
                     {"in3", {type, {{"m"}, {"n"}}}},
                     {"in4", {type, {{"n"}, {"3", 3}}}}},
          .options = {.device = "cpu", .vector_bits = vector_bits},
          .runs = {{0, 2, 0}, {9, 3, 0}, {64, 16, 2}, {67, 37, 17}, {96, 2, -3}, {131, 19, 1}}};
}

TEST(AccessesDeathTest, GiveTheInterpretersValuesAtEveryWidth) {
  constexpr std::array kTypes{F32, I64, U8, I32, I16};
  std::size_t turn = 0;
  const auto expect_agreement = [&](const auto& bodies) {
    for (const char* body : bodies) {
      for (const int bits : kVectorBits) {
        const ScalarType type = kTypes[turn++ % kTypes.size()];
        Sample sample = sample_of(body, type, bits);
        if (sample.body.text.find("loop") != string::npos) sample.runs = {{0, 2, 0}, {19, 300, 0}, {300, 19, 0}};
        sample.seed = turn;
        const Finding finding = try_sample(sample);
        EXPECT_EQ(finding.verdict, Verdict::Agrees)
            << body << " on " << name_of(type) << ", " << bits << " bits: " << finding.details;
      }
    }
  };
  expect_agreement(kDividedIndices);
  expect_agreement(kShortRows);
  expect_agreement(kOthers);
}

/// What `weft explain` says of the kernels that ran.
std::vector<string> slow_accesses_in(const string& body, int vector_bits, bool with_checks = false) {
  const Sample sample = sample_of(body, F32, vector_bits);
  const Compiled program(source_of(sample), sample.options);
  program(arguments_for(sample, {100, 40, 1}));
  std::vector<string> found;
  for (const compile::KernelReport& kernel : program->kernels()) {
    for (const compile::Remark& remark : kernel.remarks) {
      if (with_checks || remark.kind != compile::Remark::Kind::Check) found.push_back(remark.text);
    }
  }
  return found;
}

TEST(Accesses, NeedNoGatherOrScatterIfTheyFollowAPattern) {
  for (const int bits : {256, 512}) {
    for (const string body : kDividedIndices)
      EXPECT_THAT(slow_accesses_in(body, bits, true), testing::IsEmpty()) << body;
    for (const string body : kShortRows) EXPECT_THAT(slow_accesses_in(body, bits), testing::IsEmpty()) << body;
  }
}

string listing_of(const string& body, Listing stage, ScalarType type = F32) {
  const Sample sample = sample_of(body, type, 256);
  return Compiled(source_of(sample), sample.options)->listing(stage);
}

TEST(Accesses, AlongARowAreJammedInATranspositionAndInASequentialLoop) {
  EXPECT_THAT(listing_of("transpose(in2)", Listing::Loops), HasSubstr(" jam 8"));
  EXPECT_THAT(listing_of("[loop s = in0[i] for l < m do s + in2[i, l] * in3[l, j] for i < n, j < n]", Listing::Loops),
              HasSubstr(" jam 6"));
}

TEST(Accesses, AtAFlatPositionAreMadeRowByRow) {
  const string code = listing_of("[in2[p / m, p % m] for p < n * m]", Listing::Llvm);
  EXPECT_THAT(code, HasSubstr("load <16 x float>"));
}

TEST(AccessesDeathTest, OfAFilterKeepElementsOfEveryWidth) {
  for (const ScalarType type : {Bool, U8, I16, F32, I64}) {
    for (const int bits : kVectorBits) {
      const Sample sample = sample_of("partition((v, w) => v > w, zip(in0, in1))", type, bits);
      EXPECT_EQ(try_sample(sample).verdict, Verdict::Agrees) << name_of(type) << ", " << bits << " bits";
    }
  }
}

TEST(Accesses, OfAFilterPackNarrowElementsEightAtATime) {
  const auto code_for = [](ScalarType type) { return listing_of("filter(v => v > 2, in0)", Listing::Llvm, type); };
  if (code_for(F32).find("llvm.x86.avx2.permd") == string::npos) GTEST_SKIP() << "needs AVX2";
  for (const ScalarType type : {U8, I16}) EXPECT_THAT(code_for(type), HasSubstr("pshuf.b"));
}

TEST(Accesses, OfAFilterShareOnePackingTable) {
  const string code = listing_of("filter((v, w) => v > w, zip(in0, in1))", Listing::Llvm, U8);
  EXPECT_EQ(code.find("private constant"), code.rfind("private constant"));
}

TEST(Accesses, OfAHistogramRoundAlikeOnAnyNumberOfThreads) {
  const string sums = "def main(x: i64[n]) = let sums = [sum([1 / f32(x[i] + l + 1) for l < 50]) for i < n] in ";
  const auto on = [&](int threads, const string& body) {
    return Compiled(sums + body, {.device = "cpu", .threads = threads});
  };
  const Data arguments{sawtooth({20'011})};
  const string values = "histogram((+), 0, n, [i * 7 % n for i < n], sums)";
  EXPECT_EQ(difference(on(1, values)(arguments), on(2, values)(arguments)), "");

  // Tasks that own ranges of bins would work out each position twice.
  const Compiled positions = on(2, "histogram((+), 0, n, i64(sums * 1000), x)");
  positions(arguments);
  for (const compile::KernelReport& kernel : positions->kernels())
    EXPECT_NE(kernel.description, "scatter by destination");
}

TEST(Ranges, KnowThatHalfACounterNeedsASizeToDivideBy) {
  EXPECT_THAT(listing_of("[in0[((i - 1) / 2) % n] for i < 2 * n]", Listing::Ir),
              testing::Not(HasSubstr("division by zero")));
  EXPECT_THAT(listing_of("[in0[((i - 1) / 2) % n] for i < 2 * n + 1]", Listing::Ir), HasSubstr("division by zero"));
}

}  // namespace
}  // namespace weft::tests
