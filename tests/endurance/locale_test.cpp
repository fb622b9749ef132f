// A host program that has chosen a locale with decimal commas.

#include <locale>

#include "../api/common.hpp"
#include "../temporary_folder.hpp"

namespace api_test {
namespace {

/// All that Weft makes of one program with floats: results, files, a message and listings.
std::vector<std::string> outputs(const weft::testing::TemporaryFolder& folder) {
  const std::string source =
      folder.write("a.weft", "def main(x: f64[n], at: i64) = x * 1234.5 + f64(f32(x[at]) / 0.3)");
  const auto function = weft::load(source).entry<Buffer<double>>("main");
  const auto input = weft::read_file<Buffer<double>>(folder.write("in.csv", "0.25\n1500.125\n1e-3\n"));
  std::vector<std::string> all = {error_of([&] { function(input, Long{1234567}); })};
  for (const char* name : {"out.csv", "out.npy"}) {
    weft::write_file(folder.path(name), function(input, Long{0}));
    all.push_back(folder.read(name));
  }
  using enum weft::Listing;
  for (const weft::Listing stage : {Ir, Plan, Loops, Llvm, Asm, Cuda, OpenCl})
    all.push_back(function.listing(stage, input, Long{0}));
  return all;
}

TEST(Locale, DecimalCommasChangeNothing) {
  const weft::testing::TemporaryFolder folder;
  const std::string definition = "localedef -i de_DE -f ISO-8859-1 '" + folder.path("commas") + "' 2>/dev/null";
  if (std::system(definition.c_str()) != 0) GTEST_SKIP() << "the sources of locales are not installed";
  const std::vector<std::string> plain = outputs(folder);
  EXPECT_THAT(plain[0], HasSubstr("index 1234567 "));

  setenv("LOCPATH", folder.path("").c_str(), 1);
  const std::locale usual = std::locale::global(std::locale("commas"));
  EXPECT_EQ(std::to_string(0.5), "0,500000");
  EXPECT_THAT(outputs(folder), testing::ElementsAreArray(plain));
  std::locale::global(usual);
}

}  // namespace
}  // namespace api_test
