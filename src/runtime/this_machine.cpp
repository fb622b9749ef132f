#include "runtime/this_machine.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "runtime/cpu_variant.hpp"
#include "runtime/profile.hpp"
#include "runtime/resources.hpp"
#include "runtime/threads.hpp"
#include "support/fork.hpp"
#include "support/lists.hpp"

namespace weft::runtime {
namespace {

/// OpenCL's libraries take long to load, and often bring only the host's own processor.
bool may_have_opencl_gpu() {
  for (const char* path : {"/dev/dri", "/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"}) {
    if (access(path, F_OK) == 0) return true;
  }
  return !from_environment("WEFT_OPENCL_LIBRARY").empty();
}

/// Whether a device was measured to be clearly faster than the host, at arithmetic or at streaming through memory.
bool can_beat_host(const Model& device) {
  constexpr double kClearly = 1.25;
  constexpr double kMuch = 1e9;
  const Model& host = model_of(Threads::available());
  const auto is_faster_at = [&](Quantity quantity) {
    Cost cost;
    cost[quantity] = cost[Quantity::Width] = cost[Quantity::Footprint] = kMuch;
    // The host counts an operation on a whole vector as one.
    const double lanes = quantity == Quantity::Read ? 1 : vector_bits_of(best_cpu_variant()) / 32.0;
    return kClearly * device.predict(cost) < host.predict(cost) / lanes;
  };
  return device.is_tuned && (is_faster_at(Quantity::Arithmetic) || is_faster_at(Quantity::Read));
}

class ThisMachine : public Machine {
 public:
  explicit ThisMachine(std::vector<std::string> host_names) : host_names_(std::move(host_names)) {}

  Device& find(const std::string& name, const SitePtr& site, std::string_view origin) override {
    std::string cause;
    for (const Family& family : kFamilies) {
      if (name.substr(0, name.find(':')) != family.name) continue;
      const drivers::Discovery& found = drivers::discover(family.dialect);
      for (drivers::Driver* const driver : found.drivers) {
        if (name == family.name || name == driver->properties().name) return Device::of(*driver);
      }
      if (found.drivers.empty()) cause = ": " + found.absence;
    }
    std::vector<std::string> present = joined<std::string>({"auto"}, host_names_);
    for (const Family& family : kFamilies) {
      for (const drivers::Driver* const driver : drivers::discover(family.dialect).drivers)
        present.push_back(driver->properties().name);
    }
    fail_at(site, fmt::format("there is no device '{}'{}{}; the devices are {} and {}", name, origin, cause,
                              fmt::join(take(present, present.size() - 1), ", "), present.back()));
  }

  std::vector<Device*> candidates() override {
    const std::vector<drivers::Driver*>& cuda = drivers::discover(drivers::Dialect::Cuda).drivers;
    std::vector<drivers::Driver*> found = cuda;
    if (may_have_opencl_gpu() || std::ranges::any_of(stored_opencl_models(), can_beat_host)) {
      for (drivers::Driver* const driver : drivers::discover(drivers::Dialect::OpenCl).drivers) {
        const drivers::Properties& device = driver->properties();
        const auto is_twin = [&](const drivers::Driver* other) { return other->properties().model == device.model; };
        if (device.is_gpu ? std::ranges::none_of(cuda, is_twin) : can_beat_host(model_of(device)))
          found.push_back(driver);
      }
    }
    return mapped(found, [](drivers::Driver* driver) { return &Device::of(*driver); });
  }

  const Model& host_model(int threads) override { return model_of(threads); }
  const Model& device_model(const Device& device) override { return model_of(device.properties()); }

  double time(const HostLaunch& /*launch*/, const std::function<void()>& work) override {
    const double start = clock_seconds();
    work();
    return clock_seconds() - start;
  }

  void warn(const drivers::DeviceError& failure) override {
    const std::lock_guard lock(mutex_);
    if (!warned_.insert(failure.device).second) return;
    const std::string_view cause = failure.what();
    fmt::print(stderr, "weft: warning: {} failed, so its work runs again elsewhere: {}\n", failure.device,
               cause.substr(0, cause.find('\n')));
  }

 private:
  const std::vector<std::string> host_names_;
  ForkSafe<> mutex_;
  std::set<std::string> warned_;
};

}  // namespace

std::unique_ptr<Machine> make_this_machine(std::vector<std::string> host_names) {
  return std::make_unique<ThisMachine>(std::move(host_names));
}

}  // namespace weft::runtime
