// Runs the examples in the documentation.
//
// A `weft` block is saved under the name that its first line gives ("# name.weft"), and must pass its cases, or else
// `weft check`. A `c` block is saved likewise. In a `console` block, each "$ " line must print the lines after
// it; a lone "..." stands for output that varies.

#include "shell.hpp"

namespace weft::cli {
namespace {

class Docs : public Shell, public testing::WithParamInterface<const char*> {
 protected:
  void check_program(const std::string& text) const {
    const std::string first_line = text.substr(0, text.find('\n'));
    const std::string name = first_line.ends_with(".weft") ? first_line.substr(2) : "example.weft";
    write(name, text);
    const bool has_cases = text.find("# case ") != std::string::npos || text.find("# reject ") != std::string::npos;
    const Result result = run((has_cases ? "weft test " : "weft check ") + name);
    EXPECT_EQ(result.status, 0) << text << result.out << result.err;
  }

  void check_session(const std::string& text) const {
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t output = text.find('\n', start) + 1;
      const std::size_t end = std::min(text.find("\n$ ", start), text.size() - 1) + 1;
      const std::string command = text.substr(start + 2, output - start - 2);
      const std::string expected = text.substr(output, end - output);
      const Result result = run(command);
      if (expected == "...\n") {
        EXPECT_EQ(result.status, 0) << command << result.err;
      } else {
        EXPECT_EQ(result.err + result.out, expected) << command;
      }
      start = end;
    }
  }
};

TEST_P(Docs, ExamplesDoWhatTheySay) {
  std::filesystem::create_directory_symlink(WEFT_SOURCE_FOLDER "/examples", folder / "examples");
  std::ifstream page(std::string(WEFT_SOURCE_FOLDER "/docs/") + GetParam());
  int examples = 0;
  for (std::string fence; std::getline(page, fence);) {
    if (fence != "```c" && fence != "```weft" && fence != "```console") continue;
    std::string text;
    for (std::string line; std::getline(page, line) && line != "```";) text += line + '\n';
    if (fence == "```c") write(text.substr(3, text.find('\n') - 3), text);
    if (fence == "```weft") check_program(text);
    if (fence == "```console") check_session(text);
    ++examples;
  }
  EXPECT_GT(examples, 3);
}

INSTANTIATE_TEST_SUITE_P(Pages, Docs, testing::Values("tutorial.md", "language.md", "cli.md", "files.md", "export.md"));

}  // namespace
}  // namespace weft::cli
