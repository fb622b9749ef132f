#include "cli/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/printing.hpp"
#include "cli/share.hpp"
#include "compile/comparison.hpp"
#include "support/lists.hpp"
#include "text/wording.hpp"

namespace weft::cli {
namespace {

using compile::KernelReport;
using compile::Remark;
using Json = nlohmann::json;

constexpr std::size_t kWidestLine = 120;

std::string_view name_of(Remark::Kind kind) {
  switch (kind) {
    case Remark::Kind::Gather: return "gather";
    case Remark::Kind::Scatter: return "scatter";
    case Remark::Kind::Check: return "check";
    case Remark::Kind::Intermediate: return "intermediate";
    case Remark::Kind::Scalar: return "scalar";
  }
  internal_fault("a remark of no known kind");
}

/// The site's line, without its indentation.
std::string quoted_line(const Site& site) {
  std::istringstream lines(site.file->text);
  std::string line;
  for (int number = 0; number < site.line; ++number) std::getline(lines, line);
  line.erase(line.find_last_not_of(" \t\r") + 1).erase(0, line.find_first_not_of(" \t"));
  return text::abridged(line, kWidestLine);
}

std::string schedule_text(const KernelReport& kernel) {
  if (kernel.group_size > 0) return fmt::format("groups of {}", kernel.group_size);
  std::string text = kernel.lanes > 1 ? fmt::format("{} lanes", kernel.lanes) : "no vectors";
  if (kernel.jam > 1) text += fmt::format(", tiles of {} x {}", kernel.jam, kernel.lanes);
  if (kernel.block > 0) text += fmt::format(", reductions in blocks of {}", kernel.block);
  return text;
}

std::string kernel_text(const KernelReport& kernel, double run_seconds) {
  std::string text = fmt::format("kernel #{}: {}{}\n", kernel.number, kernel.description,
                                 kernel.site ? " at " + position_of(*kernel.site) : "");
  text += fmt::format("  {} ({:.0f}%) in {} {} on {}; {}\n", duration_text(kernel.seconds),
                      100 * kernel.seconds / run_seconds, kernel.launches, kernel.launches == 1 ? "launch" : "launches",
                      kernel.device, schedule_text(kernel));
  if (kernel.predicted_seconds > 0) text += fmt::format("  predicted: {}\n", duration_text(kernel.predicted_seconds));
  const auto predictions = mapped(kernel.predictions, [](const compile::Prediction& prediction) {
    return fmt::format("{} on {}", duration_text(prediction.seconds), prediction.device);
  });
  if (!predictions.empty()) text += fmt::format("  expected of its operation: {}\n", fmt::join(predictions, "; "));
  if (!kernel.choice.empty()) text += fmt::format("  choice: {}\n", kernel.choice);
  if (!kernel.why_on_host.empty()) text += fmt::format("  on the cpu: {}\n", kernel.why_on_host);
  for (const SitePtr& line : kernel.lines) {
    const bool is_elsewhere = !kernel.site || kernel.site->file != line->file;
    text += fmt::format("  {:>4} | {}\n", fmt::format("{}{}", is_elsewhere ? line->file->name + ":" : "", line->line),
                        quoted_line(*line));
  }
  for (const Remark& remark : kernel.remarks) {
    text += fmt::format("  {}note: {}\n", remark.site ? position_of(*remark.site) + ": " : "", remark.text);
  }
  return text;
}

Json cost_json(int kernel, const std::vector<runtime::TimedLaunch>& launches) {
  const auto last =
      std::find_if(launches.rbegin(), launches.rend(), [&](const auto& each) { return each.kernel == kernel; });
  if (last == launches.rend()) return nullptr;
  Json amounts;
  for (std::size_t k = 0; k < runtime::kQuantities; ++k)
    amounts[std::string(runtime::name_of(static_cast<runtime::Quantity>(k)))] = last->cost.amounts[k];
  return amounts;
}

Json kernel_json(const KernelReport& kernel, const std::vector<runtime::TimedLaunch>& launches) {
  Json predictions = Json::array();
  for (const compile::Prediction& prediction : kernel.predictions)
    predictions.push_back({{"device", prediction.device}, {"predicted_s", prediction.seconds}});
  Json lines = Json::array();
  for (const SitePtr& line : kernel.lines) {
    lines.push_back({{"file", line->file->name}, {"line", line->line}, {"text", quoted_line(*line)}});
  }
  Json remarks = Json::array();
  for (const Remark& remark : kernel.remarks) {
    remarks.push_back(
        {{"kind", name_of(remark.kind)}, {"position", position_json(remark.site)}, {"text", remark.text}});
  }
  return {{"number", kernel.number},
          {"description", kernel.description},
          {"device", kernel.device},
          {"launches", kernel.launches},
          {"predicted_s", kernel.predicted_seconds > 0 ? Json(kernel.predicted_seconds) : Json()},
          {"measured_s", kernel.seconds},
          {"predictions", predictions},
          {"choice", kernel.choice.empty() ? Json() : Json(kernel.choice)},
          {"cost", cost_json(kernel.number, launches)},
          {"position", position_json(kernel.site)},
          {"lines", lines},
          {"lanes", kernel.lanes},
          {"jam", kernel.jam},
          {"block", kernel.block},
          {"group_size", kernel.group_size},
          {"why_on_host", kernel.why_on_host.empty() ? Json() : Json(kernel.why_on_host)},
          {"remarks", remarks}};
}

/// Equal transfers share a line, since a loop may make thousands.
std::string transfers_text(const std::vector<runtime::Transfer>& transfers) {
  std::vector<std::string> lines;
  std::map<std::string, int> repeats;
  for (const runtime::Transfer& transfer : transfers) {
    std::string line =
        fmt::format("transfer: {} from {} to {}", text::counted(transfer.bytes, "byte"), transfer.from, transfer.to);
    if (++repeats[line] == 1) lines.push_back(std::move(line));
  }
  std::string text;
  for (const std::string& line : lines)
    text += line + (repeats[line] > 1 ? fmt::format(", {} times\n", repeats[line]) : "\n");
  return text.empty() ? text : text + '\n';
}

}  // namespace

Json position_json(const SitePtr& site) {
  if (!site) return nullptr;
  return {{"file", site->file->name}, {"line", site->line}, {"column", site->column}};
}

Explanation explain_run(const compile::Program& program, std::span<const runtime::Datum> inputs,
                        const std::function<double()>& timed_run) {
  timed_run();
  for (const runtime::Datum& input : inputs) {
    if (input.storage) runtime::withdraw(*input.storage);
  }
  const std::vector<KernelReport> earlier = program.kernels();
  const std::size_t earlier_transfers = program.transfers().size();
  const double start = runtime::clock_seconds();
  Explanation explanation{
      timed_run(), program.kernels(),   drop(program.transfers(), earlier_transfers), program.launches(),
      start,       program.statistics()};
  std::erase_if(explanation.launches, [&](const runtime::TimedLaunch& launch) { return launch.start < start; });
  for (KernelReport& kernel : explanation.kernels) {
    const auto before = std::ranges::find(earlier, kernel.number, &KernelReport::number);
    if (before == earlier.end()) continue;
    kernel.launches -= before->launches;
    kernel.seconds -= before->seconds;
    kernel.predicted_seconds -= before->predicted_seconds;
  }
  std::erase_if(explanation.kernels, [](const KernelReport& kernel) { return kernel.launches == 0; });
  return explanation;
}

Explanation explain_run(const Job& job, std::span<const runtime::Datum> inputs) {
  Share* const share = job.share();
  std::vector<cluster::Communication> earlier_communications;
  Explanation explanation = explain_run(job.program(), inputs, [&] {
    if (share != nullptr) earlier_communications = share->program().communications();
    return job.timed_run(inputs, true);
  });
  if (share != nullptr) {
    explanation.communications =
        count_communications(share->cluster(), earlier_communications, share->program().communications());
  } else {
    compile::compare_with_all_devices(job.module(), job.options(), inputs, explanation.kernels);
  }
  return explanation;
}

std::string to_text(const Explanation& explanation) {
  std::string text;
  for (const KernelReport& kernel : explanation.kernels) text += kernel_text(kernel, explanation.seconds) + '\n';
  if (explanation.communications) text += to_text(*explanation.communications);
  const std::size_t transfers = explanation.transfers.size();
  const compile::Statistics& statistics = explanation.statistics;
  return text + transfers_text(explanation.transfers) +
         fmt::format("Getting the code took {}: {} compiled, {} loaded from the cache.\n",
                     duration_text(statistics.compile_seconds), text::counted(statistics.kernels_compiled, "kernel"),
                     statistics.kernels_loaded) +
         fmt::format("The run took {}, with {} and {}.\n", duration_text(explanation.seconds),
                     text::counted(explanation.kernels.size(), "kernel"),
                     transfers == 0 ? "no transfers" : text::counted(transfers, "transfer"));
}

Json to_json(const Explanation& explanation) {
  Json kernels = Json::array();
  for (const KernelReport& kernel : explanation.kernels) kernels.push_back(kernel_json(kernel, explanation.launches));
  Json transfers = Json::array();
  for (const runtime::Transfer& transfer : explanation.transfers)
    transfers.push_back({{"from", transfer.from}, {"to", transfer.to}, {"bytes", transfer.bytes}});
  Json json = {{"run_s", explanation.seconds},
               {"kernels", kernels},
               {"transfers", transfers},
               {"compile_s", explanation.statistics.compile_seconds},
               {"kernels_compiled", explanation.statistics.kernels_compiled},
               {"kernels_loaded", explanation.statistics.kernels_loaded}};
  if (explanation.communications) json.update(to_json(*explanation.communications));
  return json;
}

}  // namespace weft::cli
