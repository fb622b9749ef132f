#include "runtime/targets.hpp"

namespace weft::runtime {

bool names_device(std::string_view name) { return name != "auto" && name != "cpu" && name != "interp"; }

Targets targets_of(const Plan& plan, const Resources& resources, std::vector<Device*> candidates) {
  if (resources.machine == nullptr) return {};
  Targets targets{.machine = resources.chooses ? resources.machine : nullptr, .devices = std::move(candidates)};
  std::vector<Device*>& devices = targets.devices;
  devices.resize(std::min<std::size_t>(devices.size(), kMostCandidates));
  targets.candidates = static_cast<int>(devices.size());
  const auto place_of = [&](Device& device, const SitePtr& site) {
    const auto position = static_cast<int>(std::ranges::find(devices, &device) - devices.begin());
    if (position == kMostDevices) fail_at(site, "the program uses too many devices");
    if (position == std::ssize(devices)) devices.push_back(&device);
    return kFirstDevice + position;
  };
  if (resources.device != nullptr) targets.own = place_of(*resources.device, nullptr);
  if (targets.candidates > 0) targets.own = kAnywhere;

  for (const PlanFunction& function : plan.functions) {
    for (const Instruction& call : function.instructions) {
      if (call.opcode != Opcode::Call || call.message < 0) continue;
      const auto& [site, name, details] = plan.messages[call.message];
      targets.holds[call.message] = names_device(name) ? place_of(resources.machine->find(name, site, ""), site)
                                    : name == "auto"   ? targets.own
                                                       : kHost;
    }
  }
  return targets;
}

}  // namespace weft::runtime
