#include "compile/comparison.hpp"

#include "compile/compiled_program.hpp"
#include "ir/foreign.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"

namespace weft::compile {
namespace {

std::vector<runtime::Device*> all_devices() {
  std::vector<runtime::Device*> devices;
  for (const auto dialect : {drivers::Dialect::Cuda, drivers::Dialect::OpenCl}) {
    for (drivers::Driver* const driver : drivers::discover(dialect).drivers)
      devices.push_back(&runtime::Device::of(*driver));
  }
  return devices;
}

bool has_foreign_steps(const ir::Module& module) {
  bool found = false;
  on_deep_stack([&] { found = ir::foreign_step_in(module, ir::FunctionId::Entry) != nullptr; });
  return found;
}

void add_predictions(const std::vector<Prediction>& all, KernelReport& report) {
  const double best = std::ranges::min(report.predictions, {}, &Prediction::seconds).seconds;
  bool seems_faster = false;
  for (const Prediction& prediction : all) {
    if (contains(mapped(report.predictions, [](const Prediction& known) { return known.device; }), prediction.device))
      continue;
    report.predictions.push_back(prediction);
    seems_faster = seems_faster || prediction.seconds < best;
  }
  if (seems_faster && report.choice.find(';') == std::string::npos)
    report.choice += "; no other device would repay its transfers, starting it and compiling for it";
}

}  // namespace

void compare_with_all_devices(const ir::Module& module, const Options& options,
                              std::span<const runtime::Datum> arguments, std::vector<KernelReport>& reports) {
  const Settings settings = resolve(options);
  if (!settings.chooses || reports.empty() || has_foreign_steps(module)) return;
  std::vector<runtime::Device*> devices = all_devices();
  if (devices.empty()) return;
  const CompiledProgram program(module, for_devices(settings), std::move(devices));
  program.executor().placement()->schedule_call(arguments);
  for (KernelReport& report : reports) {
    if (report.predictions.empty()) continue;
    KernelReport twin = report;
    program.compare_with_devices(twin);
    add_predictions(twin.predictions, report);
  }
}

}  // namespace weft::compile
