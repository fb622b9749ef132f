#include "runtime/exchange.hpp"

#include <fmt/core.h>

#include "drivers/inheritance.hpp"
#include "drivers/interop.hpp"
#include "drivers/streams.hpp"
#include "runtime/claim.hpp"
#include "support/site.hpp"

namespace weft::runtime {
namespace {

/// For transfers that belong to no program.
TransferLog& unread_log() {
  static const auto& log = *new std::shared_ptr(std::make_shared<TransferLog>(false));
  return *log;
}

drivers::Streams& streams_of(Device& device) {
  drivers::require_not_inherited(device.properties());
  auto* const streams = dynamic_cast<drivers::Streams*>(device.interop());
  if (streams == nullptr) internal_fault(device.properties().name + " has no streams");
  return *streams;
}

/// Its host bytes take no memory until something fetches them.
StorageRef blank_storage(std::size_t bytes) {
  StorageRef storage = try_allocate(bytes);
  if (!storage) fail_at(nullptr, fmt::format("out of memory: cannot allocate {} bytes", bytes));
  storage->blank = true;
  return storage;
}

void hold(Claim& claim, const Device& device, std::initializer_list<Storage*> all) {
  if (claim.hold(all)) return;
  const std::string& name = device.properties().name;
  throw drivers::DeviceError(name, fmt::format("out of memory: {} has no room for the array", name));
}

}  // namespace

std::uintptr_t stream_of(Device& device) { return streams_of(device).own_stream(); }

StorageRef borrow_on_device(Device& device, std::uintptr_t address, std::size_t bytes) {
  StorageRef storage = blank_storage(bytes);
  const Lock lock = lock_devices();
  Residency& residency = Residency::of(*storage);
  Replica& replica = residency.add_replica(device, {static_cast<drivers::Memory>(address)}, unread_log());
  ++replica.pins;  // Evicting it would free nothing.
  // The owner has made the Compute queue wait, and so the other queues must follow that one.
  device.compute(std::array{Device::Use{&replica.block, true}}, [] {});
  residency.note_device_write(device, all_of(*storage), unread_log());
  return storage;
}

Datum copy_on_device(Device& device, const Datum& array) {
  const ByteRange bytes = bytes_of(array);
  Datum copy = array;
  copy.offset = 0;
  copy.storage = blank_storage(bytes.size());
  if (bytes.empty()) return copy;
  const Lock lock = lock_devices();
  Claim claim(device, unread_log());
  hold(claim, device, {&*array.storage, &*copy.storage});
  device.copy(claim.block_of(*copy.storage), 0, claim.block_of(*array.storage), bytes.begin, bytes.size());
  Residency::of(*copy.storage).note_device_write(device, all_of(*copy.storage), unread_log());
  return copy;
}

Loan::Loan(Device& device, Datum array) : device_(device), array_(std::move(array)) {
  const Lock lock = lock_devices();
  Claim claim(device, unread_log());
  hold(claim, device, {&*array_.storage});
  replica_ = Residency::of(*array_.storage).replica_on(device);
  ++replica_->pins;
  device.queues.order(drivers::Queue::Compute, replica_->block.written);
}

Loan::~Loan() {
  try {
    streams_of(device_).await_all_streams();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the device's next use will report it.
  }
  const Lock lock = lock_devices();
  --replica_->pins;
}

std::uintptr_t Loan::address() const {
  return static_cast<std::uintptr_t>(replica_->block.memory) + bytes_of(array_).begin;
}

void Loan::make_ready_for(std::uintptr_t stream) { streams_of(device_).make_wait(stream); }

}  // namespace weft::runtime
