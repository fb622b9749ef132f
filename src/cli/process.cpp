#include "cli/process.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "cli/commands.hpp"
#include "io/output_file.hpp"

namespace weft::cli {
namespace {

/// Ends the process at once, whatever its threads are doing, but leaves no half-written file.
void stop(int signal_number) {
  io::remove_unfinished_outputs();
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void write_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  fail_at({}, "cannot write to standard output: " + std::generic_category().message(errno));
}

void write_message(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

int run_as_process(const std::vector<std::string>& words) {
  std::signal(SIGINT, stop);
  std::signal(SIGTERM, stop);
  if (std::signal(SIGHUP, stop) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // As under nohup.
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then an ordinary write error.
  Session session;
  return execute(words, {write_result, write_message, isatty(STDOUT_FILENO) == 1}, session);
}

}  // namespace weft::cli
