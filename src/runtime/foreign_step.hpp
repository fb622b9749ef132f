#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "runtime/device_program.hpp"
#include "runtime/transfers.hpp"
#include "support/foreign_call.hpp"
#include "support/fork.hpp"

namespace weft::drivers {
struct ExternalKernel;
}

namespace weft::runtime {

/// Runs the versions of one ForeignCall on its values. Any number of threads may use it at once.
///
/// What a callback throws passes through as it is. No lock is held while one runs, so it may use Weft itself.
class ForeignStep {
 public:
  using Values = std::span<const Datum>;

  ForeignStep(std::shared_ptr<const ForeignCall> call, SitePtr site) : call_(std::move(call)), site_(std::move(site)) {}

  const ForeignCall& call() const { return *call_; }

  /// Where it should run, in a program for the device `own`. Null is the host, in both. Throws Error for nowhere.
  Device* choose(Device* own, Values values) const;

  /// For arrays that are up to date on the host, and that it leaves so. A device gets copies for this one run.
  void run_from_host(Device* device, Values values, TransferLog& log) const;
  /// For arrays that lie anywhere. It leaves them on the device, and does not wait for that.
  void run_in_place(Device& device, Values values, TransferLog& log) const;

  /// Of its latest run.
  std::string device_name() const;
  Builds builds() const;

 private:
  class OnDevice;

  const detail::ForeignVersion& version_for(const Device* device) const;
  /// Builds it, and checks the arguments against it, at first need.
  const drivers::ExternalKernel& kernel_for(Device& device) const;
  /// For each argument that is not local memory. `place` gives the bits of an array.
  std::vector<detail::CallbackArgument> pass(Values values,
                                             const std::function<std::uint64_t(const Datum&, Role)>& place) const;
  /// Gives an Error from `work` the step's place and name.
  void as_step(const std::function<void()>& work) const;

  std::shared_ptr<const ForeignCall> call_;
  SitePtr site_;
  mutable std::atomic<const Device*> latest_{nullptr};
  mutable ForkSafe<> building_;
  mutable std::map<const Device*, std::shared_ptr<const drivers::ExternalKernel>> kernels_;
  mutable Builds builds_;
};

}  // namespace weft::runtime
