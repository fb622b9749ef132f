#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "shell.hpp"

namespace weft::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Command : public Shell {
 protected:
  Command() {
    write("p.weft",
          "def main(k: f64, a: f64[n]) = k * a\n"
          "def bytes(a: u8[_, _]) = a\n"
          "def grid(n: i64) = [i * n + j for i < n, j < n]\n"
          "def parts(x: f32) = {all = [x, x / 0, -x / 0, nan], pair = (true, 1)}\n"
          "def forever(x: u64) = loop x = x while x != 0 do x * 3 | 1\n");
  }

  void expect_output(const std::string& words, const std::string& output) const {
    const Result result = run("set -f; weft " + words);
    EXPECT_EQ(result.status, 0) << words << '\n' << result.err;
    EXPECT_EQ(result.out, output) << words;
  }

  void expect_error(int status, const std::string& words, const std::string& message) const {
    const Result result = run("set -f; weft " + words);
    EXPECT_EQ(result.status, status) << words;
    EXPECT_EQ(result.out, "") << words;
    EXPECT_THAT(result.err, HasSubstr(message)) << words;
  }
};

TEST_F(Command, TakesOptionsAndNamedArgumentsInAnyPosition) {
  expect_output("run p.weft -2 [1,-inf]", "[-2.0, inf]\n");
  expect_output("--device interp run --math=strict p.weft a=[1] --threads 2 -inf --json", "[\"-inf\"]\n");
  expect_output("run p.weft '[ 1, 2, ]' k=0x10", "[16.0, 32.0]\n");
}

TEST_F(Command, PrintsAsTheLanguageOrAsJson) {
  expect_output("run p.weft --entry parts 0.1", "{all = [0.1, inf, -inf, nan], pair = (true, 1)}\n");
  expect_output("run p.weft --entry parts 0.1 --json", R"({"all": [0.1, "inf", "-inf", "nan"], "pair": [true, 1]})"
                                                       "\n");
  expect_output("run p.weft --entry bytes [[],[]]", "[[], []]\n");
}

TEST_F(Command, AbbreviatesOnATerminalOnly) {
  EXPECT_EQ(nlohmann::json::parse(run("weft run p.weft --entry grid 300").out).at(299).at(150), 299 * 300 + 150);

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no terminals here";
  ASSERT_EQ(run(std::string("weft run p.weft --entry grid 100 >") + ptsname(terminal)).status, 0);
  std::string shown;
  for (char c = 0; read(terminal, &c, 1) == 1;) shown += c == '\r' ? "" : std::string(1, c);
  close(terminal);
  EXPECT_THAT(shown, AllOf(StartsWith("[[0, 1, 2, ..., 97, 98, 99],\n [100, "), HasSubstr("\n ...,\n [9700, "),
                           HasSubstr("9999]] (shape 100 x 100)\n")));
}

TEST_F(Command, WritesAndReadsNpyFiles) {
  expect_output("run p.weft --entry grid 2 -o small.npy", "");
  expect_output("run p.weft --entry bytes a=small.npy", "[[0, 1], [2, 3]]\n");
  expect_output("run p.weft --entry grid 17 -o large.npy", "");
  EXPECT_THAT(run("weft run p.weft --entry bytes large.npy").err,
              AllOf(HasSubstr("i64"), HasSubstr("u8"), HasSubstr("256")));
  expect_error(1, "run p.weft 1 small.npy", "it holds i64[2, 2], which has rank 2, not 1");
  expect_error(1, "run p.weft 1 absent.npy", "absent.npy");
}

TEST_F(Command, LeavesAnOutputFileAloneWhenItFails) {
  write("out.npy", "old");
  expect_error(1, "run p.weft --entry grid -1 -o out.npy", "negative");
  expect_error(1, "run p.weft --entry parts 1 -o out.npy", "holds one array");
  EXPECT_EQ(run("ulimit -f 1; weft run p.weft --entry grid 100 -o out.npy").status, 1);
  EXPECT_EQ(run("cat out.npy; ls -A").out, "oldout.npy\np.weft\n");
  expect_error(1, "run p.weft 1 [1] -o absent/out.npy", "absent/out.npy");
  expect_error(1, "run p.weft 1 [1] >/dev/full", "cannot write to standard output");
}

TEST_F(Command, RefusesValuesThatDoNotSuitTheirParameter) {
  expect_error(1, "run p.weft --entry bytes [[256]]",
               "p.weft:2:11: error: cannot read '[[256]]' as u8[_, _]: the literal 256");
  expect_error(1, "run p.weft --entry bytes [[1],[2,3]]", "rows differ in size, 1 and 2");
  expect_error(1, "run p.weft --entry bytes [1]", "expected an array of rank 1 at character 2");
  expect_error(1, "run p.weft 1 [1,", "expected an expression");
  expect_error(1, "run p.weft true []", "expected a plain number");
  expect_error(1, "run p.weft '' []", "expected an expression");
  expect_error(1, "run absent.weft", "cannot read 'absent.weft'");
  expect_error(1, "run .", "cannot read '.'");
}

TEST_F(Command, GivesStatusTwoForAWrongCommandLine) {
  expect_error(2, "", "Usage:");
  expect_error(2, "rnu p.weft", "did you mean 'run'?");
  expect_error(2, "run", "needs a .weft file");
  expect_error(2, "run p.weft 1", "main(k: f64, a: f64[_]) takes 2 arguments, but gets 1");
  expect_error(2, "run p.weft 1 [1, 2]", "but gets 3; quote a list that has spaces");
  expect_error(2, "run p.weft k=1 k=2", "given twice");
  expect_error(2, "run p.weft 1 b=[]", "no parameter 'b'");
  expect_error(2, "run p.weft --entry gird 1", "did you mean 'grid'?");
  expect_error(2, "run p.weft --entyr grid", "did you mean '--entry'?");
  expect_error(2, "run p.weft --entry", "needs a value");
  expect_error(2, "run p.weft 1 [] --device gpu", "unknown device");
  expect_error(2, "run p.weft 1 [] --math loose", "unknown math mode");
  expect_error(2, "run p.weft 1 [] --threads 0", "--threads");
  expect_error(2, "run p.weft 1 [] --threads 1025", "--threads");
  expect_error(2, "cache foo", "unknown cache action 'foo' (there is clear)");
  expect_error(2, "run p.weft 1 [] --runs 3", "for 'weft bench' only");
  expect_error(2, "run p.weft 1 [] -o out.txt", ".npy");
  expect_error(2, "bench p.weft 1 [] --runs many", "--runs");
  expect_error(2, "emit p.weft --target wasm", "unknown target");
}

TEST_F(Command, FollowsImports) {
  write("lib/base.weft", "type Id = u8\ndef one = 1\ndef main() = 0");
  write("lib/left.weft", "import \"base.weft\"\ndef left(x: Id) = x + one\ndef both = 1");
  write("lib/right.weft", "import \"../lib/base.weft\"\ndef right(x) = x * 10\ndef both = 2");
  write("top.weft",
        "import \"lib/left.weft\" import \"lib/right.weft\"\ndef one = 5\ndef main(x: Id) = right(left(x)) + one\ndef "
        "clash() = both");
  expect_output("run top.weft 2", "35\n");
  expect_output("run top.weft --entry left 2", "3\n");
  expect_error(1, "run top.weft --entry clash", "'both' is ambiguous: both lib/left.weft and lib/right.weft define it");
  write("lib/base.weft", "import \"../top.weft\"");
  expect_error(
      1, "check top.weft",
      "lib/base.weft:1:8: error: import cycle: top.weft imports lib/left.weft imports lib/base.weft imports top.weft");
}

TEST_F(Command, TestReportsEachCaseThatFails) {
  write("cases/good.weft",
        "\xEF\xBB\xBF# case main 3 -> 1.000001\r\n# case main x=3 => 1.0\r\ndef main(x: f64) = x / 3\r\n");
  expect_output("test cases", "2 passed, 0 failed\n");
  write("cases/bad.weft",
        "# case main 1 -> 2.1\n# case main 1 => 2.000001\n# case main 1 -> 2\n# case main 1 -> [2.0]\n"
        "# case main 1 -> error main\n# case absent -> error absent\n# case main 1\n# case main 1 -> two\n"
        "# reject 1 main\n# reject soon\ndef main(x: f64) = 2 * x\n");
  const Result result = run("weft test cases");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, AllOf(StartsWith("cases/bad.weft:1: # case main 1 -> 2.1\n    exit 0: 2.0\n"),
                                HasSubstr("2 passed, 10 failed")));
  EXPECT_EQ(run("weft test p.weft").status, 1);
}

TEST_F(Command, BenchReportsItsTimes) {
  const nlohmann::json report = nlohmann::json::parse(run("weft bench p.weft --entry grid 50 --runs 3 --json").out);
  EXPECT_EQ(report.at("runs"), 3);
  EXPECT_LE(report.at("min_s").get<double>(), report.at("median_s").get<double>());
  EXPECT_GT(report.at("compile_s").get<double>(), 0);
}

TEST_F(Command, ExplainReportsTheKernelsOfOneRun) {
  write("look.weft",
        "def twice(x) = 2 * x\n"
        "def main(n: i64, steps: i64) =\n"
        "  loop a = iota(n) for _ < steps do\n"
        "    map(i => twice(a[i]) % n, a)\n");
  const nlohmann::json report = nlohmann::json::parse(run("weft explain look.weft 100000 3 --json").out);
  EXPECT_EQ(report.at("transfers"), nlohmann::json::array());
  const nlohmann::json& kernel = report.at("kernels").back();
  EXPECT_EQ(kernel.at("device"), "cpu");
  EXPECT_EQ(kernel.at("launches"), 3);
  EXPECT_GT(kernel.at("predicted_s"), 0);
  EXPECT_GT(kernel.at("measured_s").get<double>(), 0);
  EXPECT_GT(kernel.at("lanes").get<int>(), 1);
  EXPECT_THAT(kernel.at("remarks").dump(), AllOf(HasSubstr(R"("kind":"gather")"), HasSubstr(R"("kind":"check")")));

  EXPECT_THAT(run("weft explain look.weft 100000 3").out,
              AllOf(HasSubstr("in 3 launches on cpu"), HasSubstr("   1 | def twice(x) = 2 * x\n"),
                    HasSubstr("   4 | map(i => twice(a[i]) % n, a)\n"), HasSubstr("look.weft:4:20: note: a gather")));
  EXPECT_THAT(run("weft explain look.weft 10 3 --device interp").out, HasSubstr("0 kernels"));
  expect_error(1, "explain look.weft -1 3", "negative");
}

TEST_F(Command, EmitsEachStage) {
  EXPECT_THAT(run("weft emit p.weft --target ir").out, HasSubstr("generate"));
  EXPECT_THAT(run("weft emit p.weft --target llvm").out, AllOf(HasSubstr("define "), HasSubstr("fmul <")));
  EXPECT_THAT(run("weft emit p.weft --target asm").out, HasSubstr("mul"));
  const std::string without_drivers =
      "WEFT_CUDA_LIBRARY=/nonexistent WEFT_OPENCL_LIBRARY=/nonexistent weft emit p.weft ";
  EXPECT_THAT(run(without_drivers + "--target cuda --device cuda").out, HasSubstr("__global__"));
  EXPECT_THAT(run(without_drivers + "--target opencl").out, HasSubstr("__kernel"));
}

TEST_F(Command, ListsDevices) { EXPECT_THAT(run("weft devices").out, AllOf(HasSubstr("cpu"), HasSubstr("interp"))); }

TEST_F(Command, StopsOnAnInterrupt) {
  const Result result = run("timeout --preserve-status -k 20 -s INT 0.3 weft run p.weft --entry forever 1 -o out.npy");
  EXPECT_EQ(result.status, 128 + SIGINT);
  EXPECT_EQ(run("ls -A").out, "p.weft\n");
}

TEST_F(Command, TheExamplesInTheHelpRun) {
  std::filesystem::create_directory_symlink(WEFT_SOURCE_FOLDER "/examples", folder / "examples");
  const Result result =
      run("weft --help | grep '^  weft .* examples/' >../script && test -s ../script && sh -ef ../script");
  EXPECT_EQ(result.status, 0) << result.err;
}

}  // namespace
}  // namespace weft::cli
