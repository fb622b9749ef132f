#include "compile/placed_program.hpp"

#include "ir/held_call.hpp"
#include "passes/measures.hpp"
#include "runtime/targets.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"

namespace weft::compile {

runtime::ProgramTraits traits_of(const ir::Module& module) {
  runtime::ProgramTraits traits;
  on_deep_stack([&] {
    passes::for_each_node(module, [&](ir::Id id) {
      const ir::Node& node = module[id];
      traits.holds_to_device = traits.holds_to_device || (ir::is_held_call(node) && runtime::names_device(node.text));
      traits.has_foreign_steps = traits.has_foreign_steps || node.kind == ir::Kind::Foreign;
      traits.prints = traits.prints || node.kind == ir::Kind::Trace;
    });
  });
  return traits;
}

PlacedProgram::PlacedProgram(const ir::Module& module, const Settings& settings)
    : choice_(traits_of(module), settings,
              [&](bool with_devices, std::vector<runtime::Device*> candidates) -> const runtime::Executor& {
                std::unique_ptr<CompiledProgram>& made = first_ ? second_ : first_;
                made = std::make_unique<CompiledProgram>(module, with_devices ? for_devices(settings) : settings,
                                                         std::move(candidates));
                return made->executor();
              }) {}

/// A call has waited for the devices that Weft chose.
void PlacedProgram::wait() const {
  if (const runtime::Placement* const placement = first_->executor().placement()) placement->await_named_devices();
}

Statistics PlacedProgram::statistics() const {
  Statistics all = first_->statistics();
  if (second() == nullptr) return all;
  const Statistics more = second()->statistics();
  all.kernels_compiled += more.kernels_compiled;
  all.kernels_loaded += more.kernels_loaded;
  all.launches += more.launches;
  all.compile_seconds += more.compile_seconds;
  all.transfers.uploads += more.transfers.uploads;
  all.transfers.uploaded_bytes += more.transfers.uploaded_bytes;
  all.transfers.downloads += more.transfers.downloads;
  all.transfers.downloaded_bytes += more.transfers.downloaded_bytes;
  return all;
}

std::vector<KernelReport> PlacedProgram::kernels() const {
  std::vector<KernelReport> all = first_->kernels();
  if (second() == nullptr) return all;
  for (KernelReport& report : all) second()->compare_with_devices(report);
  for (KernelReport& report : second()->kernels()) {
    report.number += first_->kernel_count();
    all.push_back(std::move(report));
  }
  return all;
}

std::vector<runtime::Transfer> PlacedProgram::transfers() const {
  std::vector<runtime::Transfer> all = first_->executor().transfers().list();
  if (second() != nullptr) append(all, second()->executor().transfers().list());
  std::ranges::stable_sort(all, {}, &runtime::Transfer::start);
  return all;
}

std::vector<runtime::TimedLaunch> PlacedProgram::launches() const {
  std::vector<runtime::TimedLaunch> all = first_->executor().transfers().launches();
  if (second() == nullptr) return all;
  for (runtime::TimedLaunch& launch : second()->executor().transfers().launches()) {
    launch.kernel += first_->kernel_count();
    all.push_back(std::move(launch));
  }
  std::ranges::stable_sort(all, {}, &runtime::TimedLaunch::start);
  return all;
}

}  // namespace weft::compile
