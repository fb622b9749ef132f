#pragma once

#include "runtime/datum.hpp"

/// Arrays on a CUDA device that other libraries own or read, with no trip through the host.
namespace weft::runtime {

class Device;
struct Replica;

/// The stream before whose next command another library must have its array ready.
std::uintptr_t stream_of(Device& device);

/// Wraps another library's bytes on the device. Weft will only read them, as long as the caller holds a reference.
/// They must outlast the storage, and a Device::finish after its last use.
StorageRef borrow_on_device(Device& device, std::uintptr_t address, std::size_t bytes);

/// A copy that lies on the device. It is made in the Compute queue.
Datum copy_on_device(Device& device, const Datum& array);

/// Keeps an array at one address on a device, for another library to read.
class Loan {
 public:
  Loan(Device& device, Datum array);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  /// Waits for the whole device, since the reader may have commands queued and nothing says in which streams.
  ~Loan();

  std::uintptr_t address() const;
  /// Makes the later commands of a stream wait until the array is there.
  void make_ready_for(std::uintptr_t stream);

 private:
  Device& device_;
  Datum array_;
  Replica* replica_ = nullptr;
};

}  // namespace weft::runtime
