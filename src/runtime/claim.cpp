#include "runtime/claim.hpp"

#include "drivers/inheritance.hpp"
#include "runtime/device_kernel.hpp"
#include "support/lists.hpp"

namespace weft::runtime {

Claim::~Claim() {
  unpin_all();
  for (const DeviceBlock& block : temporaries_) device_.pool.give_back(block);
}

bool Claim::hold(std::span<Storage* const> all) {
  if (try_to_hold(all)) return true;
  // What is there already may lie in blocks that are too large, or scattered.
  unpin_all();
  while (evict_one()) {
  }
  device_.pool.clear();
  return try_to_hold(all);
}

bool Claim::try_to_hold(std::span<Storage* const> all) {
  for (Storage* const storage : all) {
    if (Replica* const replica = Residency::of(*storage).touch(device_)) pin(*replica);
  }
  for (Storage* const storage : all) {
    Residency& residency = Residency::of(*storage);
    if (residency.replica_on(device_) != nullptr) continue;
    const std::optional block = take(storage->size, residency.filling_queue(), residency.is_piece());
    if (!block) return false;
    pin(residency.add_replica(device_, *block, log_));
  }
  return true;
}

DeviceBlock* Claim::temporary(std::size_t bytes) {
  const std::optional block = take(bytes);
  return block ? &temporaries_.emplace_back(*block) : nullptr;
}

std::optional<DeviceBlock> Claim::take(std::size_t bytes, drivers::Queue queue, bool is_piece) {
  drivers::require_not_inherited(device_.properties());
  if (bytes > room()) return std::nullopt;
  // A piece would rather evict than take the block of the piece before it, which would end their overlap.
  do {
    if (const std::optional block = device_.pool.take_ready(bytes, queue)) return block;
    if (const std::optional block = is_piece ? std::nullopt : device_.pool.take_any(bytes)) return block;
  } while (evict_one());
  return device_.pool.take_any(bytes);
}

std::size_t Claim::room() const {
  std::size_t claimed = aligned(sizeof(DeviceRecord));
  for (const Replica* const replica : pinned_) claimed += replica->block.bytes;
  for (const DeviceBlock& block : temporaries_) claimed += block.bytes;
  const drivers::Properties& properties = device_.properties();
  const std::int64_t left = properties.memory_bytes - static_cast<std::int64_t>(claimed);
  return std::clamp<std::int64_t>(left, 0, properties.largest_allocation) / kDeviceAlignment * kDeviceAlignment;
}

void Claim::pin(Replica& replica) {
  if (contains(pinned_, &replica)) return;
  ++replica.pins;
  pinned_.push_back(&replica);
}

void Claim::unpin_all() {
  for (Replica* const replica : pinned_) --replica->pins;
  pinned_.clear();
}

bool Claim::evict_one() {
  const auto oldest = std::ranges::find(device_.replicas, 0, &Replica::pins);
  if (oldest == device_.replicas.end()) return false;
  oldest->owner->evict(device_, log_);
  return true;
}

}  // namespace weft::runtime
