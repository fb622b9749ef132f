#include "runtime/foreign_step.hpp"

#include <fmt/format.h>

#include "runtime/external_kernel.hpp"

namespace weft::runtime {
namespace {

using drivers::Dialect;

Platform platform_of(Dialect dialect) { return dialect == Dialect::Cuda ? Platform::Cuda : Platform::OpenCl; }

bool has_room(const Device& device, std::span<const Datum> values) {
  double bytes = 0;
  double largest = 0;
  for (const Datum& value : values) {
    const double size = value.rank > 0 ? static_cast<double>(value.storage->size) : 0;
    bytes += size;
    largest = std::max(largest, size);
  }
  return device.can_hold(bytes, largest);
}

}  // namespace

const detail::ForeignVersion& ForeignStep::version_for(const Device* device) const {
  return call_->code.on(device != nullptr ? platform_of(device->properties().dialect) : Platform::Host);
}

Device* ForeignStep::choose(Device* own, Values values) const {
  const bool has_host_version = version_for(nullptr).exists();
  if (own != nullptr && own->interop() != nullptr && version_for(own).exists())
    return has_host_version && !has_room(*own, values) ? nullptr : own;
  if (has_host_version) return nullptr;
  std::string causes;
  for (const Dialect dialect : {Dialect::Cuda, Dialect::OpenCl}) {
    if (!call_->code.on(platform_of(dialect)).exists()) continue;
    const drivers::Discovery& found = drivers::discover(dialect);
    if (!found.drivers.empty()) return &Device::of(*found.drivers.front());
    causes +=
        fmt::format(", and its {} version has no device ({})", weft::name_of(platform_of(dialect)), found.absence);
  }
  fail_at(site_,
          fmt::format("the foreign step '{}' cannot run here: it has no host version{}", call_->code.name, causes));
}

std::vector<detail::CallbackArgument> ForeignStep::pass(
    Values values, const std::function<std::uint64_t(const Datum&, Role)>& place) const {
  std::vector<detail::CallbackArgument> passed;
  auto next = values.begin() + static_cast<std::ptrdiff_t>(call_->first_argument());
  for (const ForeignCall::Argument& argument : call_->arguments) {
    const Datum& value = *next++;
    if (argument.rank > 0) {
      passed.push_back({place(value, argument.role), value.sizes.data()});
    } else if (argument.role != Role::Local) {
      value.scalar.store(&passed.emplace_back().bits);
    }
  }
  return passed;
}

void ForeignStep::as_step(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    fail_at(site_, fmt::format("in the foreign step '{}': {}", call_->code.name, error.what()));
  }
}

const drivers::ExternalKernel& ForeignStep::kernel_for(Device& device) const {
  const std::lock_guard lock(building_);
  std::shared_ptr<const drivers::ExternalKernel>& kernel = kernels_[&device];
  if (kernel) return *kernel;
  as_step([&] {
    const double start = clock_seconds();
    const detail::KernelText& text = *version_for(&device).kernel;
    // No text of Weft's own has a null in it.
    const std::string_view null("\0", 1);
    const BuildCache::Found found = device.builds.find_or_build(
        fmt::format("{1}{0}{2}{0}{3}{0}{4}", null, text.entry, text.file, fmt::join(text.options, null), text.text),
        [&](const std::string&) { return device.interop()->build_external(text); });
    builds_.add(found, start);
    const auto built = std::static_pointer_cast<const drivers::ExternalKernel>(found.kernel);
    check_arguments(*call_, *built, device.properties().dialect);
    kernel = built;
  });
  return *kernel;
}

std::string ForeignStep::device_name() const {
  const Device* const device = latest_;
  return device != nullptr ? device->properties().name : kHostName;
}

Builds ForeignStep::builds() const {
  const std::lock_guard lock(building_);
  return builds_;
}

}  // namespace weft::runtime
