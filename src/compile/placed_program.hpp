#pragma once

#include "compile/compiled_program.hpp"
#include "runtime/plan_choice.hpp"

namespace weft::compile {

runtime::ProgramTraits traits_of(const ir::Module& module);

/// A module with the plans that its devices need, each made when runtime::PlanChoice asks for it. Any number of threads
/// may use it.
class PlacedProgram {
 public:
  /// Both must outlive it.
  PlacedProgram(const ir::Module& module, const Settings& settings);

  void run(std::span<const runtime::Datum> arguments, std::span<runtime::Datum> results) {
    choice_.run(arguments, results);
  }
  void wait() const;

  /// The plan that it started with. The kernels of the other are numbered after this one's.
  const CompiledProgram& first() const { return *first_; }
  // As in Program.
  Statistics statistics() const;
  std::vector<KernelReport> kernels() const;
  std::vector<runtime::Transfer> transfers() const;
  std::vector<runtime::TimedLaunch> launches() const;

 private:
  const CompiledProgram* second() const { return choice_.second() != nullptr ? second_.get() : nullptr; }

  std::unique_ptr<CompiledProgram> first_;
  std::unique_ptr<CompiledProgram> second_;
  runtime::PlanChoice choice_;  ///< Last, since it fills in the others.
};

}  // namespace weft::compile
