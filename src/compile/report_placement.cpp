#include "compile/report_placement.hpp"

#include <fmt/format.h>

namespace weft::compile {

namespace {

using runtime::kFirstDevice;
using runtime::Placement;

std::string explanation_of(runtime::Refusal refusal, const std::string& device) {
  switch (refusal) {
    case runtime::Refusal::None: return "";
    case runtime::Refusal::NoF64: return device + " has no f64";
    case runtime::Refusal::NoAtomics64: return device + " has no 64-bit atomic operations";
    case runtime::Refusal::TooManyArguments: return "it has more arguments than " + device + " takes";
    case runtime::Refusal::GroupTooLarge: return "its groups are too large for " + device;
    case runtime::Refusal::TooLarge: return "its arrays do not fit the memory of " + device;
  }
  internal_fault("a refusal of no known kind");
}

const std::string& name_of(const Placement& placement, int device) {
  return placement.device(device).device().properties().name;
}

/// "cuda:0+cuda:1"
std::string names_of(const Placement& placement, runtime::Forecast::Places devices) {
  std::string names;
  for (; devices != 0; devices &= devices - 1)
    names += (names.empty() ? "" : "+") + name_of(placement, std::countr_zero(devices));
  return names;
}

void predict_for_host(runtime::HostSeconds seconds, int threads, KernelReport& report) {
  report.predictions = {{"cpu, 1 thread", seconds.one_thread}};
  if (threads > 1) report.predictions.push_back({fmt::format("cpu, {} threads", threads), seconds.all_threads});
}

std::string why_on_host(int step, const Placement& placement) {
  if (placement.was_held_to_host(step)) return "'on' holds it there";
  for (int device = kFirstDevice; device < placement.several(); ++device) {
    const runtime::Refusal refusal = placement.device(device).refusal(step);
    if (refusal != runtime::Refusal::None) return explanation_of(refusal, name_of(placement, device));
  }
  return "";
}

}  // namespace

void report_placement(const nest::Kernel& kernel, const runtime::Executor& executor, KernelReport& report) {
  if (runtime::HostTimes* const host = executor.host_times(); host != nullptr && !kernel.on_device) {
    predict_for_host(host->latest(report.number), host->threads(), report);
    report.choice = report.predictions[host->was_shared(report.number) ? 1 : 0].device;
  }
  const Placement* const placement = executor.placement();
  if (placement == nullptr) return;
  if (kernel.step >= 0) report_decision(kernel.step, executor, report);
  if (!kernel.on_device) {
    const bool was_placed = kernel.step >= 0 && kernel.why_on_host.empty();
    report.why_on_host = was_placed ? why_on_host(kernel.step, *placement) : kernel.why_on_host;
    return;
  }
  runtime::Forecast::Places used = 0;
  for (int device = kFirstDevice; device < placement->several(); ++device) {
    if (!placement->device(device).is_built(report.number)) continue;
    used |= runtime::bit_of(device);
    report.group_size = placement->device(device).group_size(report.number);
  }
  report.device = names_of(*placement, used);
}

void report_decision(int step, const runtime::Executor& executor, KernelReport& report) {
  const Placement& placement = *executor.placement();
  const std::shared_ptr schedule = placement.latest_schedule();
  if (!schedule) return;
  const runtime::Schedule::Decision* largest = nullptr;
  for (const auto& [key, decision] : schedule->decisions) {
    if (decision.choice.step == step) largest = &decision;
  }
  if (largest == nullptr) return;

  const auto& [choice, place] = *largest;
  const int threads = executor.host_times()->threads();
  predict_for_host({choice.one_thread / choice.runs, choice.all_threads / choice.runs}, threads, report);
  report.choice = report.predictions[choice.one_thread <= choice.all_threads || threads == 1 ? 0 : 1].device;
  for (int each = kFirstDevice; each <= placement.several(); ++each) {
    if (choice.seconds[each] == runtime::kNever) continue;
    const std::string name =
        each == placement.several() ? names_of(placement, choice.sharing) : name_of(placement, each);
    report.predictions.push_back({name, choice.seconds[each] / choice.runs});
    if (each == place) report.choice = name;
  }
  const double fastest = std::ranges::min(choice.seconds);
  if (choice.seconds[place] == fastest) return;
  report.choice += schedule->regret > 0 && place == runtime::kHost
                       ? "; a device would not yet repay its transfers, starting it and compiling for it"
                       : "; a faster device would lose more to transfers";
}

}  // namespace weft::compile
