#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "array.hpp"

/// DLPack, whose capsules and structures nanobind reads and writes. Streams are handled here.
namespace weft::python {

/// Another library's array on a CUDA device.
struct CudaArray {
  Array array;
  std::shared_ptr<const void> owner;  ///< Must outlast the array, and the device's commands that read it.
  nanobind::object on_host;           ///< In place of those, a NumPy copy of one that cannot be used where it lies.
};

/// Whether the object says that it is such an array.
bool is_cuda_array(nanobind::handle object);
/// Its producer orders Weft's stream after the commands that write it.
CudaArray take_cuda_array(nanobind::handle object);

/// -1 for null.
int cuda_number_of(const runtime::Device* device);

/// An object whose `__dlpack__` gives a capsule of either version. Only a copy may be written to.
nanobind::object offer_on_host(const Array& array, bool copy);
/// The same on the array's home, ready for the later commands of `stream`, unless that is -1.
nanobind::object offer_on_device(const Array& array, bool copy, std::intptr_t stream);
/// Sets the flag that says so, if the capsule has flags.
void mark_as_copy(const nanobind::capsule& capsule);

}  // namespace weft::python
