#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace weft::cli {

inline std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// Runs commands in an empty folder, with the built `weft` on the path.
class Shell : public testing::Test {
 protected:
  struct Result {
    int status;
    std::string out;
    std::string err;
  };

  Shell() {
    std::string pattern = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
    root_ = mkdtemp(pattern.data());
    folder = root_ / "work";
    std::filesystem::create_directory(folder);
  }
  ~Shell() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }

  Result run(const std::string& command) const {
    const std::string script =
        "cd '" + folder.string() +
        "' && unset WEFT_CACHE_SIZE && export WEFT_CACHE_DIR=\"$PWD/../cache\" && PATH='" WEFT_COMMAND_FOLDER
        "':$PATH && (" +
        command + "\n) >../out 2>../err";
    const int status = std::system(script.c_str());
    return {WEXITSTATUS(status), read_text(root_ / "out"), read_text(root_ / "err")};
  }

  std::filesystem::path folder;

 private:
  std::filesystem::path root_;
};

}  // namespace weft::cli
