#include "compile/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "compile/devices.hpp"

namespace weft::compile {

using runtime::from_environment;

Settings resolve(const Options& options) {
  const int bits = options.vector_bits;
  if (bits != 0 && bits != 128 && bits != 256 && bits != 512) {
    fail_at(nullptr, fmt::format("vectors have 128, 256 or 512 bits, not {}", bits));
  }
  runtime::Machine& machine = options.machine != nullptr ? *options.machine : this_machine();
  Settings settings{runtime::find_resources(machine, options.device, options.threads)};
  settings.vector_bits = bits;
  settings.cpu_variant = runtime::asked_cpu_variant();
  settings.passes = {options.math, options.disabled_passes, !from_environment("WEFT_VERIFY").empty()};
  settings.time_kernels = options.time_kernels;
  if (options.uses_cache) settings.cache = runtime::DiskCache::of_user();
  if (settings.device != nullptr)
    settings.passes.group_limit = std::min(ir::kLargestGroup, settings.device->properties().largest_group);
  settings.passes.always_flatten = !from_environment("WEFT_ALWAYS_FLATTEN").empty();
  settings.passes.for_devices = settings.passes.always_flatten;
  std::istringstream names(from_environment("WEFT_DISABLE_PASSES"));
  for (std::string name; std::getline(names, name, ',');) settings.passes.disabled.push_back(name);
  return settings.device != nullptr ? for_devices(settings) : settings;
}

Settings for_devices(Settings settings) {
  settings.plans_for_devices = settings.passes.for_devices = settings.passes.keeps_borders = true;
  return settings;
}

void check_options(const Options& options) { resolve(options); }

}  // namespace weft::compile
