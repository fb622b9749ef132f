#include "compile/compiled_program.hpp"

#include <chrono>

#include "compile/encode.hpp"
#include "compile/planner.hpp"
#include "compile/report.hpp"
#include "compile/report_placement.hpp"
#include "cpu/cached_code.hpp"
#include "cpu/emit.hpp"
#include "cpu/schedule.hpp"
#include "cpu/variant_target.hpp"
#include "gpu/source.hpp"
#include "image/image.hpp"
#include "ir/printer.hpp"
#include "nest/printer.hpp"
#include "runtime/float_environment.hpp"
#include "runtime/foreign_step.hpp"
#include "runtime/targets.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"

namespace weft::compile {

namespace {

/// Runs a step of compilation, and returns the seconds that it took.
double compile_step(const std::function<void()>& step) {
  const auto start = std::chrono::steady_clock::now();
  const runtime::IeeeFloats ieee;
  on_deep_stack(step);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool calls_back(const runtime::KernelSignature& kernel) {
  return kernel.foreign && image::has_callback(*kernel.foreign);
}

}  // namespace

CompiledProgram::CompiledProgram(ir::Module module, const Settings& settings, std::vector<runtime::Device*> candidates)
    : math_(settings.passes.math), cache_(settings.cache) {
  statistics_.compile_seconds = compile_step([&] {
    target_ = settings.cpu_variant ? cpu::target_for(*settings.cpu_variant) : cpu::Target::host(settings.vector_bits);
    module_ = passes::optimise(std::move(module), settings.passes);
    const Scheduler schedule = [&](nest::Kernel& kernel) {
      cpu::schedule(loops_, kernel.function, target_, math_);
      return cpu::granularity_of(kernel);
    };
    const gpu::Options devices{math_, !contains(settings.passes.disabled, std::string("tiles"))};
    compile::plan(module_, loops_, schedule, settings.plans_for_devices ? std::optional(devices) : std::nullopt);
    for (nest::Function& function : loops_.kernel_functions) cpu::schedule(loops_, function, target_, math_);
    const auto describe = [](ir::Type type) { return runtime::ResultType{type.element, type.rank}; };
    runtime::Plan plan = encode(loops_, mapped(module_.functions.front().result_types, describe));
    // So every test of a program also tests the form in which it would be exported.
    if (settings.passes.verify && std::ranges::none_of(plan.kernels, calls_back)) plan = image::round_trip(plan);
    runtime::Targets targets = runtime::targets_of(plan, settings, std::move(candidates));
    executor_.emplace(std::move(plan), *this, runtime::Threads(settings.threads), settings.time_kernels,
                      std::move(targets));
    kernels_.resize(loops_.kernels.size());
  });
}

runtime::KernelCode CompiledProgram::provide(int kernel) {
  Slot& slot = kernels_[kernel];
  if (const runtime::KernelCode code = slot.code.load(std::memory_order_acquire)) return code;
  const std::lock_guard lock(compiling_);
  if (slot.code.load() == nullptr) {
    statistics_.compile_seconds += compile_step([&] {
      cpu::Code code(target_);
      const cpu::Value entry = cpu::emit_kernel(code, loops_, loops_.kernels[kernel], math_);
      const cpu::CachedCode found = cpu::find_or_compile(code, entry, cache_);
      slot.owner = found.code;
      ++(found.is_new ? statistics_.kernels_compiled : statistics_.kernels_loaded);
    });
    slot.code.store(slot.owner.as<runtime::KernelCode>(), std::memory_order_release);
  }
  return slot.code.load();
}

std::string CompiledProgram::source(int kernel, const runtime::KernelVariant& variant) {
  std::string text;
  compile_step([&] { text = gpu::source_of(loops_, loops_.kernels[kernel], variant); });
  return text;
}

Statistics CompiledProgram::statistics() const {
  const std::lock_guard lock(compiling_);
  Statistics statistics = statistics_;
  for (const runtime::Usage& usage : executor_->usage()) statistics.launches += usage.launches;
  statistics.transfers = executor_->transfers().counts();
  const auto add = [&](const runtime::Builds& builds) {
    statistics.kernels_compiled += builds.count;
    statistics.kernels_loaded += builds.loaded;
    statistics.compile_seconds += builds.seconds;
  };
  const runtime::Placement* const placement = executor_->placement();
  for (int device = runtime::kFirstDevice; placement != nullptr && device < placement->several(); ++device)
    add(placement->device(device).builds());
  for (int kernel = 0; kernel < static_cast<int>(loops_.kernels.size()); ++kernel) {
    if (const runtime::ForeignStep* step = executor_->foreign_step(kernel)) add(step->builds());
  }
  return statistics;
}

std::vector<KernelReport> CompiledProgram::kernels() const {
  std::vector<KernelReport> reports;
  on_deep_stack([&] { reports = report_kernels(loops_); });
  for (KernelReport& report : reports) {
    const runtime::Usage& usage = executor_->usage()[report.number];
    report.launches = usage.launches;
    report.seconds = usage.seconds;
    report.predicted_seconds = usage.predicted_seconds;
    if (const runtime::ForeignStep* step = executor_->foreign_step(report.number)) {
      report.device = step->device_name();
    } else if (report.launches > 0) {
      report_placement(loops_.kernels[report.number], *executor_, report);
    }
  }
  std::erase_if(reports, [](const KernelReport& report) { return report.launches == 0; });
  return reports;
}

void CompiledProgram::compare_with_devices(KernelReport& report) const {
  const auto is_twin = [&](const nest::Kernel& kernel) {
    return kernel.step >= 0 && kernel.site == report.site && kernel.description == report.description;
  };
  const auto twin = std::ranges::find_if(loops_.kernels, is_twin);
  if (twin != loops_.kernels.end()) report_decision(twin->step, *executor_, report);
}

std::string CompiledProgram::listing(Listing stage) const {
  std::string text;
  compile_step([&] {
    if (stage == Listing::Ir) text = ir::to_string(module_);
    if (stage == Listing::Plan) text = nest::host_listing(loops_);
    if (stage == Listing::Loops) text = nest::kernel_listing(loops_);
    if (stage == Listing::Cuda) text = gpu::listing_of(loops_, drivers::Dialect::Cuda);
    if (stage == Listing::OpenCl) text = gpu::listing_of(loops_, drivers::Dialect::OpenCl);
    if (stage != Listing::Llvm && stage != Listing::Asm) return;
    for (std::size_t number = 0; number < loops_.kernels.size(); ++number) {
      const nest::Kernel& kernel = loops_.kernels[number];
      if (kernel.on_device || kernel.foreign) continue;
      cpu::Code code(target_);
      const cpu::Value entry = cpu::emit_kernel(code, loops_, kernel, math_);
      text += (stage == Listing::Llvm ? "; kernel #" : "# kernel #") + std::to_string(number) + ": " +
              kernel.description + "\n";
      text += stage == Listing::Llvm ? cpu::llvm_listing(code, entry) : cpu::assembly_listing(code, entry);
    }
  });
  return text;
}

}  // namespace weft::compile
