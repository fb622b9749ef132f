#include "../cli/shell.hpp"

namespace weft::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

class ExportCommand : public Shell {
 protected:
  ExportCommand() { write("p.weft", "def main(x: i64) = x + 1\ndef other(x: f32) = x\ndef twice(x) = x + x\n"); }

  void expect_refusal(const std::string& command, int status, const std::string& text) const {
    const Result result = run(command);
    EXPECT_EQ(result.status, status) << command;
    EXPECT_THAT(result.err, HasSubstr(text));
  }
};

TEST_F(ExportCommand, ExportsMainOrTheEntriesThatAreNamed) {
  EXPECT_THAT(run("weft export p.weft -o a/b --json").out, HasSubstr(R"("functions":["p_main"])"));
  EXPECT_EQ(run("ls -A a/b").out, "libp.so\np.h\n");
  EXPECT_THAT(run("weft export p.weft -o a --entry other --entry=main --entry other --name q").out,
              HasSubstr("functions  q_other, q_main\n"));
}

TEST_F(ExportCommand, GivesTheSameBytesEachTime) {
  write("sums.weft", "def main(x: f32[_]) = scan((+), 0, x)");
  EXPECT_EQ(run("weft export sums.weft -o a && weft export sums.weft -o b && diff -r a b").status, 0);
}

TEST_F(ExportCommand, MakesIdentifiersOfAnyFileName) {
  write("3d my-prog,*.weft", "def main(x: i64) = x + 1");
  write("use.c", "int main(void) { int64_t y; return lib3d_my_prog_main(0, 41, &y) != 0 || y != 42; }");
  const Result result =
      run("weft export 3d*.weft -o . && cc -std=c99 -Wall -Werror -include 3d*.h use.c lib3d*.so && "
          "LD_LIBRARY_PATH=. ./a.out");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(ExportCommand, KeepsClearOfTheCLibrary) {
  write("pthread.weft", "def create(x: i64) = x");
  EXPECT_THAT(run("weft export pthread.weft -o .").out, HasSubstr("pthread_create_2"));
}

TEST_F(ExportCommand, KeepsClearOfItsOwnStatusesAndLinksWithAnyDriver) {
  write("S.weft", "def STATUS_OK(x: i64) = x");
  EXPECT_THAT(run("CC=c++ weft export S.weft -o .").out, HasSubstr("S_STATUS_OK_2"));
}

TEST_F(ExportCommand, SaysWhatIsWrongAndWritesNothing) {
  write("generic.weft", "def twice(x) = x + x");
  write("faulty.weft", "def good(x: i64) = x\ndef bad(x: i64) = y");
  expect_refusal("weft export p.weft", 2, "needs -o FOLDER");
  expect_refusal("weft export p.weft -o out --entry mian", 2, "no entry point 'mian'");
  expect_refusal("weft run p.weft 1 --name q", 2, "--name is for 'weft export' only");
  expect_refusal("weft export p.weft -o out --entry twice", 1, "p.weft:3:11: error: 'twice' is not an entry point");
  expect_refusal("weft export generic.weft -o out", 1, "give a type to every parameter");
  expect_refusal("weft export faulty.weft -o out", 1, "faulty.weft:2:");
  expect_refusal("weft export p.weft -o out --device interp", 1, "no device 'interp'");
  expect_refusal("weft export p.weft -o out --name a/b", 1, "cannot be the name of a library");
  expect_refusal("weft export p.weft -o p.weft/out", 1, "cannot make the folder 'p.weft/out'");
  expect_refusal("CC=absent-cc weft export p.weft -o out", 1, "'absent-cc' was not found; install gcc or clang");
  expect_refusal("CC='cc -labsent' weft export p.weft -o out", 1, "could not link libp.so");
  expect_refusal("CC=false weft export p.weft -o out", 1, "could not link libp.so, and gave no reason");
  EXPECT_THAT(run("ls").out, Not(HasSubstr("out")));
}

TEST_F(ExportCommand, AFailureLeavesEarlierFilesAsTheyWere) {
  write("out/libp.so", "old");
  write("out/p.h/in the way", "");
  write("tmp/.keep", "");
  expect_refusal("TMPDIR=tmp weft export p.weft -o out", 1, "out/p.h");
  EXPECT_EQ(run("ls -A out tmp; cat out/libp.so").out, "out:\nlibp.so\np.h\n\ntmp:\n.keep\nold");
}

}  // namespace
}  // namespace weft::cli
