#include "runtime/device_program.hpp"

namespace weft::runtime {

bool DeviceProgram::accepts(int step, double bytes, double largest) {
  const Refusal refusal = objection_to(step, bytes, largest);
  if (refusal != Refusal::None) refusals_[step] = refusal;
  return refusal == Refusal::None;
}

Refusal DeviceProgram::objection_to(int step, double bytes, double largest) const {
  const Requirements& needs = plan_.steps[step];
  const drivers::Properties& has = device_.properties();
  // OpenCL passes local memory as one more.
  const int arguments = kHiddenArguments + needs.arguments + (has.dialect == drivers::Dialect::OpenCl ? 1 : 0);
  if (needs.f64 && !has.has_f64) return Refusal::NoF64;
  if (needs.atomics64 && !has.has_atomics64) return Refusal::NoAtomics64;
  if (arguments * std::int64_t{sizeof(std::uint64_t)} > has.argument_bytes) return Refusal::TooManyArguments;
  if (needs.group_size > has.largest_group) return Refusal::GroupTooLarge;
  return device_.can_hold(bytes, largest) ? Refusal::None : Refusal::TooLarge;
}

int DeviceProgram::group_size_in(int step) const {
  const drivers::Properties& has = device_.properties();
  // On any processor a group is a loop, which such barriers make slow, and in PoCL 3.1 wrong. One work-item needs none.
  const bool is_processor = !has.is_gpu && !has.model.starts_with("Oclgrind");
  return is_processor && step >= 0 && plan_.steps[step].is_tangled ? 1 : group_size_within(has.largest_group);
}

std::int64_t DeviceProgram::piece_length(std::int64_t count, double staying, double each, double most_in_one) const {
  const auto indices = static_cast<double>(count);
  if (count <= 1 || each <= 0 || device_.can_hold(staying + indices * each, indices * most_in_one)) return count;
  const double length = std::min({(device_.usable_bytes() - staying) / (2 * each),
                                  device_.largest_block() / std::max(most_in_one, 1.0), indices - 1});
  return static_cast<std::int64_t>(std::max(1.0, length));
}

drivers::Kernel& DeviceProgram::code(int kernel, KernelVariant::Spill spill) {
  Variant& variant = kernels_[kernel].by_spill[static_cast<std::size_t>(spill)];
  if (drivers::Kernel* const code = variant.code.load(std::memory_order_acquire)) return *code;
  const std::lock_guard lock(building_);
  if (!variant.owner) {
    const double start = clock_seconds();
    const BuildCache::Found found = device_.builds.find_or_build(
        provider_.source(kernel, {device_.properties().dialect, group_size(kernel), spill}), provider_.cache());
    builds_.add(found, start);
    variant.owner = found.kernel;
    variant.code.store(found.kernel.get(), std::memory_order_release);
  }
  return *variant.owner;
}

Builds DeviceProgram::builds() const {
  const std::lock_guard lock(building_);
  return builds_;
}

}  // namespace weft::runtime
