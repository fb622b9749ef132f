// `weft tune`, and the predictions and the page of `weft explain`.

#include "shell.hpp"

namespace weft::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Tuning : public Shell {
 protected:
  Tuning() { write("a.weft", "def main(n: i64) = reverse(scan((+), 0, iota(n))) * 2 # <script>alert('&')</script>"); }
};

TEST_F(Tuning, TwoAtOnceLeaveOneProfileThatExplainUses) {
  const Result tuned = run("t() { weft tune --device cpu --threads 1 --seconds 1; }; t & t && wait $!");
  ASSERT_EQ(tuned.status, 0) << tuned.err;
  EXPECT_THAT(tuned.out, HasSubstr("cpu, 1 thread: "));
  EXPECT_EQ(tuned.err, "");
  EXPECT_EQ(run("ls -A ../cache/profiles | wc -l").out, "1\n");

  const std::string explain = "weft explain a.weft 10 --device cpu --threads 1";
  run(R"(sed -i 's/"launch": [^,]*/"launch": 7/' ../cache/profiles/*)");
  EXPECT_THAT(run(explain).out, HasSubstr("predicted: 7"));

  run("truncate -s 100 ../cache/profiles/*");
  const Result damaged = run(explain);
  EXPECT_EQ(damaged.status, 0);
  EXPECT_THAT(damaged.err, AllOf(HasSubstr("warning: the profile "), HasSubstr("was set aside")));
  EXPECT_EQ(run(explain).err, "");
}

TEST_F(Tuning, AnOrdinaryRunWritesNothing) {
  EXPECT_EQ(run("weft run a.weft 1000000 >/dev/null && test ! -e ../cache/profiles").status, 0);
}

TEST_F(Tuning, SaysWhatIsWrongBeforeItMeasures) {
  EXPECT_THAT(run("WEFT_CACHE_DIR=a.weft weft tune").err, HasSubstr("cannot make the folder a.weft/profiles"));
  EXPECT_THAT(run("weft tune --device interp").err, HasSubstr("cannot be tuned"));
  EXPECT_THAT(run("weft tune --device opencl:99").err, HasSubstr("there is no device 'opencl:99'"));
  EXPECT_EQ(run("weft tune a.weft").status, 2);
  EXPECT_EQ(run("weft tune --seconds 0").status, 2);
}

TEST_F(Tuning, ThePageHasTheGraphAndEscapesTheSource) {
  ASSERT_EQ(run("mv a.weft '<b>.weft' && weft explain '<b>.weft' 1000 --device cpu --html a.html").status, 0);
  EXPECT_THAT(read_text(folder / "a.html"),
              AllOf(HasSubstr("class='edge'"), HasSubstr("class='host'"), HasSubstr("&#60;script&#62;"),
                    Not(HasSubstr("<script")), Not(HasSubstr("<b>")), testing::EndsWith("</html>\n")));
}

TEST_F(Tuning, ExplainPredictsForADeviceThatAutoDidNotStart) {
  if (run("weft devices | grep -q '^opencl:0'").status != 0) GTEST_SKIP() << "there is no OpenCL device";
  const std::string text = run("weft explain a.weft 1000 --device auto").out;
  EXPECT_THAT(text, AllOf(HasSubstr("s on opencl:0"), HasSubstr("choice: cpu, 1 thread"), HasSubstr("no transfers")));
}

TEST_F(Tuning, AFailureLeavesNoPage) {
  EXPECT_EQ(run("weft explain a.weft -1 --html a.html").status, 1);
  EXPECT_THAT(run("weft explain a.weft 1 --html none/a.html").err, HasSubstr("none/a.html"));
  EXPECT_EQ(run("weft explain a.weft 1 --html a.weft").status, 2);
  EXPECT_EQ(run("ls -A").out, "a.weft\n");
}

}  // namespace
}  // namespace weft::cli
