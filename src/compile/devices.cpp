#include "compile/devices.hpp"

#include <fmt/format.h>

#include "cpu/target.hpp"
#include "runtime/this_machine.hpp"
#include "runtime/threads.hpp"

namespace weft::compile {
namespace {

std::string description_of(const drivers::Properties& device) {
  const bool is_small = device.memory_bytes < (1 << 20);
  return fmt::format("{}, {} compute unit{}, {} {}{}{}; driver {}", device.model, device.compute_units,
                     device.compute_units == 1 ? "" : "s", device.memory_bytes >> (is_small ? 10 : 20),
                     is_small ? "KiB" : "MiB", device.is_gpu ? "" : ", not a GPU", device.has_f64 ? "" : ", no f64",
                     device.driver_version);
}

}  // namespace

runtime::Machine& this_machine() {
  // Never destroyed, since static destructors may still run programs.
  static auto* const machine = runtime::make_this_machine({"cpu", "interp"}).release();
  return *machine;
}

std::vector<DeviceInfo> list_devices() {
  const cpu::Target target = cpu::Target::host();
  std::vector<DeviceInfo> devices{{"cpu", fmt::format("{}, {} threads, {}-bit vectors", target.cpu,
                                                      runtime::Threads::available(), target.vector_bits)},
                                  {"interp", "the reference interpreter: one thread, no optimisation"}};
  for (const runtime::Family& family : runtime::kFamilies) {
    for (const drivers::Driver* const driver : drivers::discover(family.dialect).drivers)
      devices.push_back({driver->properties().name, description_of(driver->properties())});
  }
  return devices;
}

std::vector<DeviceInfo> list_absences() {
  std::vector<DeviceInfo> absences;
  for (const runtime::Family& family : runtime::kFamilies) {
    const drivers::Discovery& found = drivers::discover(family.dialect);
    if (found.drivers.empty()) absences.push_back({std::string(family.name), found.absence});
  }
  return absences;
}

}  // namespace weft::compile
