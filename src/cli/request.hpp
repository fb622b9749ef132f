#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/file_options.hpp>

#include "compile/program.hpp"

namespace weft::cluster {
class Communicator;
}

namespace weft::cli {

/// A wrong command line, as opposed to a mistake in the program or its data. The message is whole.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void fail_usage(std::string_view message);

/// What a command line asks for.
struct Request {
  std::string command;
  std::vector<std::string> operands;  ///< The words after the command that are not options.
  std::string entry = "main";
  std::vector<std::string> entries;  ///< Each --entry, for a command that takes several.
  std::optional<std::string> name;
  compile::Options options;
  FileOptions files;
  bool json = false;
  std::optional<std::string> output;
  std::optional<std::string> html;
  int runs = 10;
  std::optional<int> seconds;
  std::string target = "ir";
  std::optional<std::int64_t> split_from;
  cluster::Communicator* cluster = nullptr;  ///< Under --distribute, once it has been joined.
  std::string answer;                        ///< If not empty, all that is asked for: the help or the version.
};

/// `words` leaves out the program's name. Options that they do not give stay as in `defaults`. Throws UsageError.
Request parse_request(const std::vector<std::string>& words, const compile::Options& defaults);

}  // namespace weft::cli
