#include "cluster/local_share.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <mutex>

#include "cluster/blocks.hpp"
#include "compile/devices.hpp"
#include "runtime/resources.hpp"
#include "runtime/this_machine.hpp"
#include "support/fork.hpp"

namespace weft::cluster {
namespace {

/// This machine, as one of its processes sees it. With more processes than devices, they take turns round them.
class OneDevice : public runtime::Machine {
 public:
  explicit OneDevice(std::size_t local_rank) : local_rank_(local_rank) {}

  runtime::Device& find(const std::string& name, const SitePtr& site, std::string_view origin) override {
    const auto family = std::ranges::find(runtime::kFamilies, name, &runtime::Family::name);
    if (family == std::end(runtime::kFamilies)) return whole_.find(name, site, origin);
    const std::vector<drivers::Driver*>& all = drivers::discover(family->dialect).drivers;
    const auto gpus = std::ranges::count_if(all, [](drivers::Driver* driver) { return driver->properties().is_gpu; });
    return whole_.find(gpus > 0 ? all[local_rank_ % gpus]->properties().name : name, site, origin);
  }

  std::vector<runtime::Device*> candidates() override {
    std::vector<runtime::Device*> all = whole_.candidates();
    if (all.empty()) return all;
    // A process that got a built-in GPU would hold back those with a card.
    const std::string model = all.front()->properties().model;
    std::erase_if(all, [&](const runtime::Device* device) { return device->properties().model != model; });
    return {all[local_rank_ % all.size()]};
  }

  const runtime::Model& host_model(int threads) override { return whole_.host_model(threads); }
  const runtime::Model& device_model(const runtime::Device& device) override { return whole_.device_model(device); }
  double time(const runtime::HostLaunch& launch, const std::function<void()>& work) override {
    return whole_.time(launch, work);
  }
  void warn(const drivers::DeviceError& failure) override { whole_.warn(failure); }

 private:
  runtime::Machine& whole_ = compile::this_machine();
  std::size_t local_rank_;
};

runtime::Machine& machine_for(int local_rank) {
  static constinit ForkSafe<> mutex;
  const std::lock_guard lock(mutex);
  // Never destroyed, since static destructors may still run programs.
  static auto* const machines = new std::map<int, OneDevice>;
  return machines->try_emplace(local_rank, local_rank).first->second;
}

}  // namespace

compile::Options with_local_share(compile::Options options, const detail::Seat& seat) {
  if (seat.size == 1) return options;
  if (options.threads == 0 && runtime::from_environment("WEFT_THREADS").empty()) options.threads = seat.cores;
  if (options.machine == nullptr) options.machine = &machine_for(seat.local_rank);
  return options;
}

std::int64_t default_split_from() {
  const std::string text = runtime::from_environment("WEFT_SPLIT_FROM");
  if (text.empty()) return kSplitFrom;
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0)
    fail_at(nullptr, fmt::format("WEFT_SPLIT_FROM must be a whole number from 0, not '{}'", text));
  return count;
}

}  // namespace weft::cluster
