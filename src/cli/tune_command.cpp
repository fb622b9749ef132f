#include "cli/tune_command.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/json_line.hpp"
#include "text/wording.hpp"
#include "tuning/tune.hpp"

namespace weft::cli {
namespace {

/// One line of a terminal, which it leaves empty.
class ProgressBar {
 public:
  explicit ProgressBar(const Console& console) : console_(console) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { draw(""); }

  void show(const std::string& device, double done) const {
    constexpr int kWidth = 40;
    const std::string bar(static_cast<std::size_t>(done * kWidth), '#');
    draw(fmt::format("{:<9} [{:<{}}] {:3.0f}%", device, bar, kWidth, 100 * done));
  }

 private:
  void draw(const std::string& line) const {
    if (console_.is_terminal) console_.err("\r\x1b[K" + line);
  }

  const Console& console_;
};

std::vector<tuning::Result> calibrate(const Request& request, const Console& console) {
  const ProgressBar bar(console);
  return tuning::calibrate({request.options.device, request.options.threads,
                            request.seconds ? *request.seconds : tuning::kDefaultSeconds,
                            [&](const std::string& device, double done) { bar.show(device, done); }});
}

}  // namespace

void tune(const Request& request, const Console& console) {
  using Json = nlohmann::json;
  Json list = Json::array();
  std::string text;
  for (const tuning::Result& result : calibrate(request, console)) {
    list.push_back({{"device", result.device},
                    {"threads", result.threads > 0 ? Json(result.threads) : Json()},
                    {"profile", result.profile},
                    {"tuning_s", result.seconds},
                    {"samples", result.samples},
                    {"median_error", result.median_error}});
    text +=
        fmt::format("{}{}: {} in {:.1f} s, fitted to within {:.0f}% (median)\n  {}\n", result.device,
                    result.threads > 0 ? ", " + text::counted(result.threads, "thread") : "",
                    text::counted(result.samples, "sample"), result.seconds, 100 * result.median_error, result.profile);
  }
  console.out(request.json ? json_line(list) : text);
}

}  // namespace weft::cli
