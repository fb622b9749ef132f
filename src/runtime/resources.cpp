#include "runtime/resources.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "runtime/threads.hpp"

namespace weft::runtime {
namespace {

int threads_of(int asked) {
  const std::string text = asked != 0 ? std::to_string(asked) : from_environment("WEFT_THREADS");
  if (text.empty()) return Threads::available();
  int threads = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), threads);
  if (error != std::errc() || end != text.data() + text.size() || threads < 1 || threads > kMostThreads) {
    fail_at(nullptr, fmt::format("{} must be a whole number from 1 to {}, not '{}'",
                                 asked != 0 ? "the number of threads" : "WEFT_THREADS", kMostThreads, text));
  }
  return threads;
}

}  // namespace

Resources find_resources(Machine& machine, const std::string& device, int threads) {
  const std::string name = device.empty() ? from_environment("WEFT_DEVICE") : device;
  Resources resources{.interprets = name == "interp",
                      .chooses = name.empty() || name == "auto",
                      .machine = &machine,
                      .threads = threads_of(threads)};
  if (!resources.chooses && name != "cpu" && !resources.interprets)
    resources.device = &machine.find(name, nullptr, device.empty() ? ", which WEFT_DEVICE names" : "");
  return resources;
}

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

}  // namespace weft::runtime
