#pragma once

#include <atomic>

#include "runtime/device.hpp"
#include "runtime/device_kernel.hpp"
#include "runtime/plan.hpp"
#include "support/fork.hpp"

namespace weft::runtime {

/// Why a step ran on the host instead of a device.
enum class Refusal : std::uint8_t { None, NoF64, NoAtomics64, TooManyArguments, GroupTooLarge, TooLarge };

struct Builds {
  int count = 0;
  int loaded = 0;  ///< Besides those: the kernels that some cache had.
  double seconds = 0;

  /// `start` is by `clock_seconds`.
  void add(const BuildCache::Found& found, double start) {
    ++(found.is_new ? count : loaded);
    seconds += clock_seconds() - start;
  }
};

/// One plan on one device: which steps can run there, and what runs have learnt. Any number of threads may use it.
class DeviceProgram {
 public:
  DeviceProgram(const Plan& plan, KernelProvider& provider, Device& device)
      : plan_(plan),
        provider_(provider),
        device_(device),
        kernels_(plan.kernels.size()),
        refusals_(plan.steps.size()) {}

  const Plan& plan() const { return plan_; }
  Device& device() const { return device_; }
  int group_size_in(int step) const;
  int group_size(int kernel) const {
    const KernelSignature& signature = plan_.kernels[kernel];
    return signature.group_size > 0 ? signature.group_size : group_size_in(signature.step);
  }

  /// As Opcode::Place and Opcode::PieceLength.
  bool accepts(int step, double bytes, double largest);
  Refusal objection_to(int step, double bytes, double largest) const;
  std::int64_t piece_length(std::int64_t count, double staying, double each, double most_in_one) const;
  /// The latest for the step.
  Refusal refusal(int step) const { return refusals_[step]; }

  /// Builds it at first need.
  drivers::Kernel& code(int kernel, KernelVariant::Spill spill);
  bool is_built(int kernel) const {
    return std::ranges::any_of(kernels_[kernel].by_spill, [](const Variant& each) { return each.code != nullptr; });
  }
  Builds builds() const;
  /// The size that was last enough, or 0.
  std::atomic<std::size_t>& heap_bytes(int kernel) { return kernels_[kernel].heap_bytes; }

 private:
  struct Variant {
    std::atomic<drivers::Kernel*> code{nullptr};
    std::shared_ptr<drivers::Kernel> owner;
  };
  struct KernelState {
    std::array<Variant, 3> by_spill;
    std::atomic<std::size_t> heap_bytes{0};
  };

  const Plan& plan_;
  KernelProvider& provider_;
  Device& device_;
  std::vector<KernelState> kernels_;
  std::vector<std::atomic<Refusal>> refusals_;
  mutable ForkSafe<> building_;
  Builds builds_;
};

}  // namespace weft::runtime
