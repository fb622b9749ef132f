#include "runtime/device.hpp"

#include "drivers/inheritance.hpp"
#include "runtime/device_kernel.hpp"

namespace weft::runtime {

using drivers::Queue;

Device::~Device() {
  const Lock lock = lock_devices();
  for (const DeviceBlock& record : clean_records) pool.give_back(record);
  try {
    queues.await(queues.now());
    pool.clear();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell.
  }
}

Device& Device::of(drivers::Driver& driver) {
  // Never destroyed, since static destructors may still release storage.
  static auto* const devices = new std::map<drivers::Driver*, Device>;
  const Lock lock = lock_devices();
  return devices->try_emplace(&driver, driver).first->second;
}

bool Device::can_hold(double bytes, double largest) const {
  return bytes <= usable_bytes() && largest <= largest_block();
}

double Device::largest_block() const {
  return static_cast<double>(properties().largest_allocation - properties().largest_allocation % kDeviceAlignment);
}

double Device::usable_bytes() const {
  constexpr double kForRecordsAndAlignment = 512;
  return static_cast<double>(properties().memory_bytes) * 7 / 8 - kForRecordsAndAlignment;
}

void Device::finish() {
  Lock lock = lock_devices();
  queues.await(queues.now(), &lock);
}

bool Device::has_started() const {
  const Lock lock = lock_devices();
  return queues.now() != Moment();
}

template <class Command>
Moment Device::enqueue(Queue queue, std::span<const Use> uses, const Command& command) {
  drivers::require_not_inherited(properties());
  Moment start;
  for (const Use& use : uses) start.postpone_to(use.writes ? use.block->used : use.block->written);
  queues.order(queue, start);
  command();
  const Moment end = queues.count(queue);
  for (const Use& use : uses) {
    if (use.writes) use.block->written = use.block->used = end;
    use.block->used.postpone_to(end);
  }
  return end;
}

Moment Device::upload(Queue queue, DeviceBlock& to, std::size_t offset, const void* from, std::size_t bytes) {
  const bool is_staged = queue == Queue::Compute;
  const Moment end = enqueue(queue, std::array{Use{&to, true}}, [&] {
    driver_.upload(queue, to.memory, offset, is_staged ? queues.stage(from, bytes) : from, bytes);
  });
  return is_staged ? Moment() : end;
}

Moment Device::download(Queue queue, void* to, DeviceBlock& from, std::size_t offset, std::size_t bytes) {
  return enqueue(queue, std::array{Use{&from, false}},
                 [&] { driver_.download(queue, to, from.memory, offset, bytes); });
}

void Device::copy(DeviceBlock& to, std::size_t to_offset, DeviceBlock& from, std::size_t from_offset,
                  std::size_t bytes) {
  const Use uses[] = {{&to, true}, {&from, false}};
  enqueue(Queue::Compute, uses, [&] { driver_.copy(to.memory, to_offset, from.memory, from_offset, bytes); });
}

void Device::launch(drivers::Kernel& kernel, std::span<const drivers::Argument> arguments, const drivers::Grid& grid,
                    std::span<const Use> uses) {
  enqueue(Queue::Compute, uses, [&] { driver_.launch(kernel, arguments, grid); });
}

void Device::compute(std::span<const Use> uses, const std::function<void()>& commands) {
  enqueue(Queue::Compute, uses, commands);
}

}  // namespace weft::runtime
