// What one process leaves for the next.

#include <nlohmann/json.hpp>

#include "../cli/shell.hpp"

namespace weft::cli {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;

class Cached : public Shell {
 protected:
  Cached() { write("a.weft", "def main(x: f32[n]) = x * x + 1.0\n"); }

  /// How many kernels it compiled, and how many it loaded.
  std::pair<int, int> counts_of(const std::string& explanation) const {
    const Result result = run(explanation + " --json");
    EXPECT_EQ(result.err, "");
    const Json json = Json::parse(result.out);
    return {json["kernels_compiled"], json["kernels_loaded"]};
  }

  int kernels_kept() const { return Json::parse(run("weft cache --json").out)["kernels"]; }

  void expect_device_to_load(const std::string& start, const std::string& device) const {
    const std::string rest = " a.weft [1,2] --device " + device;
    if (run(start + " weft devices --json | grep " + device + ":0").status != 0) GTEST_SKIP() << "no such device";
    EXPECT_THAT(counts_of(start + " weft explain" + rest), Pair(1, 0));
    EXPECT_THAT(counts_of(start + " weft explain" + rest), Pair(0, 1));
    EXPECT_EQ(run(start + " weft run" + rest).out, kSquares);
  }

  static constexpr const char* kSquares = "[2.0, 5.0]\n";
  const std::string explain = "weft explain a.weft [1,2]";
};

TEST_F(Cached, ASecondRunCompilesNothing) {
  EXPECT_THAT(counts_of(explain), Pair(1, 0));
  EXPECT_THAT(counts_of(explain), Pair(0, 1));
  EXPECT_THAT(run(explain).out, HasSubstr("0 kernels compiled, 1 loaded from the cache"));
  EXPECT_EQ(run("weft run a.weft [1,2]").out, kSquares);
}

TEST_F(Cached, AnEditOrAnOptionGivesNewCode) {
  EXPECT_EQ(run("weft run a.weft [1,2]").out, kSquares);
  write("a.weft", "def main(x: f32[n]) = x * x + 2.0\n");
  EXPECT_EQ(run("weft run a.weft [1,2]").out, "[3.0, 6.0]\n");
  write("a.weft", "def main(x: f32[n]) = x / 3.0\n");
  EXPECT_THAT(counts_of(explain + " --math fast"), Pair(1, 0));
  EXPECT_THAT(counts_of(explain + " --math strict"), Pair(1, 0));
}

TEST_F(Cached, AnotherBuildOfWeftSharesNothing) {
  // The id is the last bytes of its note.
  const Result copy =
      run("objcopy --dump-section .note.gnu.build-id=id " WEFT_COMMAND_FOLDER
          "/weft other && "
          "truncate -s -4 id && printf else >>id && objcopy --update-section .note.gnu.build-id=id other");
  ASSERT_EQ(copy.status, 0) << copy.err;
  EXPECT_THAT(counts_of(explain), Pair(1, 0));
  EXPECT_THAT(counts_of("./other explain a.weft [1,2]"), Pair(1, 0));
  EXPECT_EQ(kernels_kept(), 2);
}

TEST_F(Cached, ErrorsNameThePlaceWhereTheCodeNowIs) {
  write("a.weft", "def main(x: f32[n], at: i64[m]) = [x[at[i]] for i < m]\n");
  EXPECT_THAT(run("weft run a.weft [1,2] [7]").err, StartsWith("a.weft:1:"));
  const int kept = kernels_kept();
  EXPECT_GT(kept, 0);
  write("b.weft", "\ndef main(y: f32[n], places: i64[m]) =\n  [y[places[k]] for k < m]\n");
  const std::string error = run("weft run b.weft [1,2] [9]").err;
  EXPECT_THAT(error, StartsWith("b.weft:3:"));
  EXPECT_THAT(error, HasSubstr("index 9 is out of bounds"));
  EXPECT_EQ(kernels_kept(), kept);
}

TEST_F(Cached, ADamagedEntryIsCompiledAgainAndMended) {
  counts_of(explain);
  ASSERT_EQ(run("truncate -s -100 ../cache/kernels/*.kernel").status, 0);
  EXPECT_THAT(counts_of(explain), Pair(1, 0));
  EXPECT_THAT(counts_of(explain), Pair(0, 1));
}

TEST_F(Cached, WithoutAUsableFolderRunsWorkAndTheCommandSaysWhy) {
  const std::pair<std::string, const char*> cases[] = {
      {"env -u HOME -u XDG_CACHE_HOME -u WEFT_CACHE_DIR", "none of WEFT_CACHE_DIR, XDG_CACHE_HOME and HOME is set"},
      {"WEFT_CACHE_DIR=a.weft", "cannot be opened: Not a directory"},
      {"WEFT_CACHE_SIZE=0", "WEFT_CACHE_SIZE switches the cache off"}};
  for (const auto& [setting, cause] : cases) {
    const Result result = run(setting + " weft run a.weft [1,2]");
    EXPECT_EQ(result.out + result.err, kSquares);
    EXPECT_THAT(run(setting + " weft cache").out, HasSubstr(cause));
  }
  EXPECT_EQ(kernels_kept(), 0);
}

TEST_F(Cached, ItLiesInTheHomeFolderByDefault) {
  EXPECT_EQ(run("unset WEFT_CACHE_DIR XDG_CACHE_HOME; HOME=$PWD weft run a.weft [1,2]").out, kSquares);
  EXPECT_EQ(run("ls .cache/weft/kernels/*.kernel | wc -l").out, "1\n");
}

TEST_F(Cached, ManyProcessesAtOnceLeaveOneWholeEntry) {
  EXPECT_EQ(run("for k in $(seq 8); do weft run a.weft [1,2] & done | uniq").out, kSquares);
  EXPECT_EQ(kernels_kept(), 1);
  EXPECT_THAT(counts_of(explain), Pair(0, 1));
}

TEST_F(Cached, ClearingSparesTheProfiles) {
  write("../cache/profiles/mine.json", "{}");
  counts_of(explain);
  EXPECT_THAT(run("weft cache").out, HasSubstr("kernels  1\nsize     4 KiB\nlimit    256 MiB\n"));
  EXPECT_EQ(run("weft cache clear").out, "Removed 1 kernel (4 KiB).\n");
  EXPECT_EQ(run("find ../cache -type f").out, "../cache/profiles/mine.json\n");
  EXPECT_THAT(counts_of(explain), Pair(1, 0));
  EXPECT_EQ(run("weft cache clean").status, 2);
}

TEST_F(Cached, BenchTimesAColdCompile) {
  EXPECT_EQ(run("weft bench a.weft [1,2]").status, 0);
  EXPECT_EQ(kernels_kept(), 0);
}

TEST_F(Cached, CudaKernelsAreLoaded) { expect_device_to_load("LD_LIBRARY_PATH='" WEFT_STAND_IN_FOLDER "'", "cuda"); }

TEST_F(Cached, OpenClKernelsAreLoaded) { expect_device_to_load("POCL_CACHE_DIR=$PWD/pocl", "opencl"); }

}  // namespace
}  // namespace weft::cli
