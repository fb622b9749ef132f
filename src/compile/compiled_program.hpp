#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "compile/settings.hpp"
#include "cpu/jit.hpp"
#include "nest/nest.hpp"
#include "runtime/executor.hpp"
#include "support/fork.hpp"

namespace weft::compile {

/// A module, optimised and planned for the CPU, or for devices and the CPU. It compiles each kernel when a run first
/// needs it.
class CompiledProgram : public runtime::KernelProvider {
 public:
  /// Weft may choose the `candidates`. Throws Error if the module holds a part to a device that is absent.
  CompiledProgram(ir::Module module, const Settings& settings, std::vector<runtime::Device*> candidates = {});

  const runtime::Executor& executor() const { return *executor_; }
  const nest::Program& loops() const { return loops_; }
  const cpu::Target& target() const { return target_; }
  runtime::KernelCode provide(int kernel) override;
  std::string source(int kernel, const runtime::KernelVariant& variant) override;
  const runtime::DiskCache* cache() const override { return &cache_; }
  Statistics statistics() const;
  std::vector<KernelReport> kernels() const;
  int kernel_count() const { return static_cast<int>(loops_.kernels.size()); }
  /// Says in the report of a kernel of another plan what this one's latest schedule expects at the same place.
  void compare_with_devices(KernelReport& report) const;
  std::string listing(Listing stage) const;

 private:
  struct Slot {
    std::atomic<runtime::KernelCode> code{nullptr};
    cpu::MachineCode owner;
  };

  Math math_;
  runtime::DiskCache cache_;
  cpu::Target target_;
  ir::Module module_;
  nest::Program loops_;
  std::optional<runtime::Executor> executor_;
  std::deque<Slot> kernels_;
  mutable ForkSafe<> compiling_;
  Statistics statistics_;
};

}  // namespace weft::compile
