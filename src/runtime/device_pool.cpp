#include "runtime/device_pool.hpp"

#include <bit>

#include "runtime/device_kernel.hpp"

namespace weft::runtime {

std::optional<DeviceBlock> DevicePool::take_ready(std::size_t bytes, drivers::Queue queue) {
  bytes = rounded(bytes);
  for (auto [entry, end] = fitting(bytes); entry != end; ++entry) {
    if (queues_.is_ordered(queue, entry->second.used)) return take(entry);
    queues_.mark(entry->second.used);
  }
  const std::size_t others = allocated_bytes_ - kept_bytes_ + bytes;
  if (others > capacity()) return std::nullopt;
  free_idle_beyond(std::min(capacity() / 4, capacity() - others));
  return allocate(bytes);
}

std::optional<DeviceBlock> DevicePool::take_any(std::size_t bytes) {
  bytes = aligned(std::max<std::size_t>(bytes, 1));
  if (const auto [entry, end] = fitting(bytes); entry != end) return take(entry);
  if (allocated_bytes_ - kept_bytes_ + bytes > capacity()) return std::nullopt;
  clear();
  return allocate(bytes);
}

void DevicePool::give_back(const DeviceBlock& block) {
  if (block.bytes == 0) return;  // It is another library's.
  kept_.emplace(block.bytes, block);
  kept_bytes_ += block.bytes;
}

void DevicePool::clear() {
  while (!kept_.empty()) {
    queues_.await(kept_.begin()->second.used);
    free(take(kept_.begin()));
  }
}

/// Blocks that are too small to matter come in four sizes to each power of two, so that changing sizes share them.
std::size_t DevicePool::rounded(std::size_t bytes) const {
  bytes = aligned(std::max<std::size_t>(bytes, 1));
  const std::size_t step = std::bit_floor(bytes) / 4;
  const std::size_t coarse = (bytes + step - 1) / step * step;
  const auto largest = static_cast<std::size_t>(driver_.properties().largest_allocation);
  return coarse <= std::min(capacity() / 256, largest) ? coarse : bytes;
}

std::pair<DevicePool::Kept::iterator, DevicePool::Kept::iterator> DevicePool::fitting(std::size_t bytes) {
  return {kept_.lower_bound(bytes), kept_.upper_bound(bytes + bytes / 4)};
}

DeviceBlock DevicePool::take(Kept::iterator entry) {
  const DeviceBlock block = entry->second;
  kept_bytes_ -= block.bytes;
  kept_.erase(entry);
  return block;
}

void DevicePool::free(const DeviceBlock& block) {
  driver_.free(block.memory);
  allocated_bytes_ -= block.bytes;
}

void DevicePool::free_idle_beyond(std::size_t most_kept) {
  for (auto after = kept_.end(); after != kept_.begin() && kept_bytes_ > most_kept;) {
    const auto entry = std::prev(after);
    if (queues_.has_passed(entry->second.used)) {
      free(take(entry));
    } else {
      queues_.mark(entry->second.used);
      after = entry;
    }
  }
}

std::optional<DeviceBlock> DevicePool::allocate(std::size_t bytes) {
  if (allocated_bytes_ + bytes > capacity()) return std::nullopt;
  const drivers::Memory memory = driver_.allocate(bytes);
  if (memory == drivers::Memory::None) return std::nullopt;
  allocated_bytes_ += bytes;
  return DeviceBlock{memory, bytes};
}

}  // namespace weft::runtime
