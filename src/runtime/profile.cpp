#include "runtime/profile.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <list>
#include <mutex>

#include "runtime/cache_settings.hpp"
#include "support/fork.hpp"

namespace weft::runtime {

namespace {

std::string kind_of(drivers::Dialect dialect) { return dialect == drivers::Dialect::Cuda ? "cuda" : "opencl"; }

/// Virtual machines often give many processors one name, so their numbers count too.
std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  std::string name;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    const bool names_it = line.starts_with("model") || line.starts_with("cpu family") || line.starts_with("CPU part");
    if (!names_it || colon == std::string::npos) continue;
    name = name.empty() ? line.substr(colon + 2) : fmt::format("{} / {}", line.substr(colon + 2), name);
  }
  return name;
}

/// FNV-1a, which unlike std::hash is the same in every build.
std::uint32_t hash_of(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return hash;
}

/// The models that this process has needed, the latest first.
struct Known {
  ForkSafe<> mutex;
  std::list<std::pair<Identity, Model>> models;
};

Known& known() {
  static Known& all = *new Known;  // Threads may still ask while the process ends.
  return all;
}

template <class Device>
const Model& known_model(const Device& device) {
  const std::lock_guard lock(known().mutex);
  const Identity identity = identity_of(device);  // Under the lock, so that no fork falls into its static's making.
  for (const auto& [its_identity, model] : known().models) {
    if (its_identity == identity) return model;
  }
  const ProfileReading reading = read_profile(identity);
  if (!reading.warning.empty()) std::fputs(("warning: " + reading.warning + '\n').c_str(), stderr);
  return known().models.emplace_front(identity, reading.model.value_or(default_model(device))).second;
}

}  // namespace

Identity identity_of(int threads) {
  static const std::string& name = *new std::string(processor_name());
  return {"cpu", name, "native", threads};
}

Identity identity_of(const drivers::Properties& device) {
  return {kind_of(device.dialect), device.model, device.driver_version, device.compute_units};
}

std::filesystem::path profile_folder() { return cache_folder("profiles"); }

std::filesystem::path profile_path(const Identity& identity) {
  const std::filesystem::path folder = profile_folder();
  if (folder.empty()) return {};
  return folder / fmt::format("{}-{:08x}-{}.json", identity.kind, hash_of(identity.model + '\n' + identity.driver),
                              identity.threads);
}

void adopt_model(const Identity& identity, const Model& model) {
  const std::lock_guard lock(known().mutex);
  known().models.emplace_front(identity, model);
}

const Model& model_of(int threads) { return known_model(threads); }

const Model& model_of(const drivers::Properties& device) { return known_model(device); }

}  // namespace weft::runtime
