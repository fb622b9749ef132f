#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "interp/interpreter.hpp"
#include "ir/verifier.hpp"
#include "text/script.hpp"

namespace weft::text {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

ir::Module staged(std::string source) {
  const Script script = Script::parse("test.weft", std::move(source));
  return script.stage(script.entry("main")).module;
}

/// Runs `main(x: i64)`, which gives an integer.
std::int64_t run(const ir::Module& module, std::int64_t x) {
  ir::verify(module);
  const interp::Value argument{Scalar::of_int(ScalarType::I64, x)};
  return interp::run(module, {&argument, 1}).at(0).scalar.as_int();
}

std::int64_t value_of(const std::string& body, std::int64_t x = 1) {
  return run(staged("def main(x: i64) = " + body), x);
}

std::string error_of(std::string source) {
  try {
    run(staged(std::move(source)), 1);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// `pattern` for each k from 1 to `count`, with k as {0} and k - 1 as {1}.
std::string repeated(int count, std::string_view pattern) {
  std::string text;
  for (int k = 1; k <= count; ++k) text += fmt::format(fmt::runtime(pattern), k, k - 1);
  return text;
}

std::ptrdiff_t count_of(const ir::Module& module, ir::Kind kind) {
  std::ptrdiff_t count = 0;
  for (const ir::Region& region : module.regions) {
    count += std::ranges::count(region.nodes, kind, [&](ir::Id id) { return module[id].kind; });
  }
  return count;
}

TEST(Syntax, AcceptsAnyLayoutAndEncodingMark) {
  EXPECT_EQ(run(staged("\xEF\xBB\xBF# é\r\ndef\tmain(größe: i64,)\r\n=\r\nsum([größe, 0x1_0, 1_000,],) # end"), 1),
            1017);
}

TEST(Syntax, FollowsThePrecedenceTable) {
  EXPECT_EQ(value_of("x | 6 ^ 3 & 5 << 1"), 1 | (6 ^ (3 & (5 << 1))));
  EXPECT_EQ(value_of("10 - x - 2 * 3 % 4"), 7);
  EXPECT_EQ(value_of("-2 ** 2 * x"), -4);
  EXPECT_EQ(value_of("x + if x > 5 then 1 else 2 + 3"), 6);
  EXPECT_EQ(value_of("i64(x == 1 || x == 2 && x == 3)"), 1);
  EXPECT_EQ(value_of("x + 1 |> (*)(3) |> abs"), 6);
  EXPECT_EQ(value_of("let t = ((1, x + 1), 3) in t.0.1"), 2);
}

TEST(Syntax, NamesThePlaceAndCauseOfEachMistake) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"def f = 1 +", "1:12: error: expected an expression, but the text ends"},
      {"def f = (1, 2\ndef g = 3", "2:1: error: expected ',' or ')', found 'def'"},
      {"def f = 1 < 2 < 3", "1:15: error: comparisons do not chain"},
      {"def f = let x = 1 x", "1:19: error: expected 'in' or another 'let'"},
      {"def loop = 1", "1:5: error: expected a name for the definition, found 'loop'"},
      {"def f(x: i64): i64 = x", "1:14: error: a result type is written after '->'"},
      {"def f = {a = 1, a = 2}", "1:17: error: the field 'a' is given twice"},
      {"def f = 1\ndef f = 2", "2:5: error: 'f' is already defined on line 1"},
      {"def f = 12abc", "1:9: error: malformed number"},
      {"def f = \"open\n", "1:9: error: this string has no closing quote"},
      {R"(def f = "a\qb")", "1:11: error: unknown escape"},
      {"def é = 1 − 2", "1:11: error: unexpected character '−' (U+2212)"},
      {std::string("def f = \0", 9), "1:9: error: unexpected control character U+0000"},
      {"# \xC3\x28", "1:3: error: the text is not valid UTF-8"},
      {"# \xED\xA0\x80", "1:3: error: the text is not valid UTF-8"},
      {"def f(a: u8[99999999999999999999]) = a", "1:13: error: the literal 99999999999999999999 does not fit"},
      {"import \"absent.weft\"", "1:8: error: cannot read 'absent.weft'"},
  };
  for (const auto& [source, message] : mistakes) EXPECT_THAT(error_of(source), StartsWith("test.weft:" + message));
}

TEST(Syntax, EveryPrefixOfAProgramWorksOrGivesAnError) {
  const std::string program =
      "type P = {a: (i8, f32)[2, n]} def main(x: i64) -> i64 = let (p, _) = ({a = [1, 2][::1]}, \"s\") "
      "in loop s = 0 for i < x do if !false then ({p with a = [j for j < 2]}.a |> map((k) => k ** 2))[1] else -s";
  for (std::size_t size = 0; size < program.size() - 1; ++size) {
    EXPECT_THAT(error_of(program.substr(0, size)), HasSubstr("error"));
  }
  EXPECT_EQ(run(staged(program), 1), 1);
}

TEST(Errors, ShowTheLineAndTheCallsThatLedThere) {
  EXPECT_EQ(error_of("def smooth(x, n) =\n"
                     "  [x[i] + x[i + 1] for i < n]\n"
                     "def main(n: i64) =\n"
                     "  sum(map(k => sum(smooth(iota(k), k)), [n]))"),
            "test.weft:2:11: error: index 1 is out of bounds for size 1\n"
            "    [x[i] + x[i + 1] for i < n]\n"
            "            ^\n"
            "  in smooth, called from test.weft:4:20");
}

TEST(Errors, InALibraryOperationPointAtItsCall) {
  EXPECT_THAT(error_of("def main(x: i64) = 1 + dot(iota(x), iota(3))"),
              AllOf(StartsWith("test.weft:1:24:"), HasSubstr("size")));
}

TEST(Entries, AreTheDefinitionsWhoseParametersHaveTypes) {
  const Script script =
      Script::parse("test.weft", "def generic(x) = x def scale(k: f32, (a, b): (u8[n], bool)) = k def one = 1");
  ASSERT_EQ(script.entries().size(), 2);
  const std::vector<Parameter>& parameters = script.entry("scale").parameters;
  EXPECT_EQ(parameters[0].name, "k");
  EXPECT_EQ(to_string(parameters[1].type), "(u8[_], bool)");
  EXPECT_THAT([&] { script.entry("scael"); }, testing::ThrowsMessage<NoSuchEntry>(HasSubstr("did you mean 'scale'?")));
  EXPECT_THAT([&] { script.entry("generic"); }, testing::ThrowsMessage<Error>(HasSubstr("has no type")));
}

TEST(Check, ReportsEachMistakeOnceAndAcceptsHelpers) {
  const Script script = Script::parse("test.weft",
                                      "def bad(x: i64) = x + true\ndef user(x: i64) = bad(x)\ndef other = missing\n"
                                      "def adder(k: i64) = x => x + k\ndef mask = 0xffff_ffff_ffff_ffff");
  EXPECT_THAT(script.check(), ElementsAre(StartsWith("test.weft:1:21:"), StartsWith("test.weft:3:13:")));
}

TEST(Sharing, EqualCallsAreStagedOnce) {
  const ir::Module module =
      staged("def f0(x) = x * x " + repeated(40, "def f{0}(x) = f{1}(x) + f{1}(x) ") + "def main(x: i64) = f40(x)");
  EXPECT_LT(module.nodes.size(), 100);
  EXPECT_EQ(run(module, 3), std::int64_t{9} << 40);
}

TEST(Sharing, CallsInBothBranchesDoNotMultiply) {
  const ir::Module module =
      staged("def f0(x) = x " + repeated(60, "def f{0}(x) = if x % 2 == 0 then f{1}(x + 1) else f{1}(x + 3) ") +
             "def main(x: i64) = f60(x)");
  EXPECT_LT(module.nodes.size(), 100'000);
  EXPECT_EQ(run(module, 0), 120);
}

TEST(Sharing, LiteralsAreWorkedOutOnce) {
  EXPECT_EQ(
      value_of("let a0 = 1 " + repeated(60, "let a{0} = if x < {0} then a{1} + a{1} else a{1} / a{1} ") + "in a60", 20),
      std::int64_t{1} << 40);
}

TEST(Sharing, NestedLoopsWithLiteralStatesDoNotMultiply) {
  EXPECT_EQ(value_of(repeated(50, "(loop (s{0}, t{0}) = (0, 1) for _ < x do (t{0}, s{0} + 1 + ") + "x" +
                     repeated(50, ")).1")),
            51);
  EXPECT_EQ(value_of(repeated(50, "fold((s{0}, _) => s{0} + ") + "x" + repeated(50, ", 1, iota(x))")), 51);
}

TEST(Sharing, NestedLogicOnArraysDoesNotMultiply) {
  EXPECT_EQ(value_of("count(b => b, " + repeated(50, "x > 0 && (") + "iota(x) > 0" + repeated(51, ")"), 5), 4);
}

TEST(Sharing, EachTracePrints) {
  EXPECT_EQ(count_of(staged("def f(x) = trace(\"x\", x) def main(x: i64) = f(x) + f(x)"), ir::Kind::Trace), 2);
}

TEST(Recursion, MakesOneFunctionForEachSignature) {
  const ir::Module module = staged(
      "def halvings(x) -> i64 = if x < 1 then 0 else 1 + halvings(x / 2)"
      "def main(x: i64) = halvings(x) + halvings(x + 1) + halvings(f32(x))");
  EXPECT_EQ(module.functions.size(), 3);
  EXPECT_EQ(run(module, 7), 10);
}

TEST(Limits, LongProgramsWork) {
  EXPECT_EQ(value_of("0" + repeated(20'000, " + x")), 20'000);
  EXPECT_EQ(value_of(repeated(20'000, "let x = x + 1 ") + "in x"), 20'001);
  EXPECT_EQ(value_of(repeated(5000, "(") + "x" + repeated(5000, ")")), 1);
  EXPECT_EQ(value_of(repeated(500, "if x == {0} then -{0} else ") + "0", 432), -432);
}

TEST(Limits, EndlessOnesAreErrors) {
  const std::string main = "def main(x: i64) = ";
  EXPECT_THAT(error_of(main + repeated(100'000, "[")), HasSubstr("nested too deeply"));
  EXPECT_THAT(error_of(main + "x + " + std::string(100'000, '9')), HasSubstr("999... does not fit in i64"));
  EXPECT_THAT(error_of(main + repeated(60, "let x = (x, x) ") + "in x"), HasSubstr("too large"));
  EXPECT_THAT(error_of(main + "let f = (f, a) => f(f, [a]) in f(f, x)"), HasSubstr("axes"));
  EXPECT_THAT(error_of(main + "let f = (f, k) => loop s = 0 for i < k do f(f, i) in f(f, x)"),
              HasSubstr("nested too deeply"));
  EXPECT_THAT(error_of("type T0 = u8 " + repeated(60, "type T{0} = (T{1}, T{1}) ") + "def main(x: T60) = 1"),
              HasSubstr("too large"));
}

}  // namespace
}  // namespace weft::text
