#include "runtime/build_cache.hpp"

#include "drivers/binaries.hpp"
#include "drivers/inheritance.hpp"
#include "runtime/device_kernel.hpp"
#include "runtime/disk_cache.hpp"
#include "support/digest.hpp"

namespace weft::runtime {
namespace {

/// Null if the driver will not have the binary.
std::unique_ptr<drivers::Kernel> try_load(drivers::Binaries& driver, const std::optional<std::string>& binary) {
  try {
    return binary ? driver.load(*binary, kDeviceEntry) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

BuildCache::Found load_or_build(drivers::Driver& driver, const std::string& source, const DiskCache* disk) {
  auto* const binaries = dynamic_cast<drivers::Binaries*>(&driver);
  if (disk == nullptr || binaries == nullptr) return {driver.build(source, kDeviceEntry), true};
  const std::string key = digest_of({binaries->toolchain(), source});
  if (auto loaded = try_load(*binaries, disk->find(key))) return {std::move(loaded), false};
  const std::shared_ptr kernel = driver.build(source, kDeviceEntry);
  const std::string binary = disk->takes_entries() ? binaries->binary_of(*kernel) : "";
  if (!binary.empty()) disk->store(key, binary);
  return {kernel, true};
}

}  // namespace

BuildCache::Found BuildCache::find_or_build(std::string source, const DiskCache* disk) {
  Found made;
  const Found found = find_or_build(
      std::move(source), [&](const std::string& text) { return (made = load_or_build(driver_, text, disk)).kernel; });
  return {found.kernel, made.is_new};
}

BuildCache::Found BuildCache::find_or_build(std::string source, const Build& build) {
  drivers::require_not_inherited(driver_.properties());
  const std::lock_guard lock(mutex_);
  if (const auto known = by_source_.find(source); known != by_source_.end()) {
    entries_.splice(entries_.end(), entries_, known->second);
    return {known->second->kernel, false};
  }
  const std::shared_ptr kernel = build(source);
  if (entries_.size() == kMostKernels) {
    by_source_.erase(entries_.front().source);
    entries_.pop_front();
  }
  const auto entry = entries_.insert(entries_.end(), {std::move(source), kernel});
  by_source_.emplace(entry->source, entry);
  return {kernel, true};
}

}  // namespace weft::runtime
