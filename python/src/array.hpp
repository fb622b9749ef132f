#pragma once

#include <nanobind/nanobind.h>

#include "runtime/datum.hpp"

namespace weft::runtime {
class Device;
}

namespace weft::python {

/// The data of a `weft.Array`.
struct Array {
  runtime::Datum datum;
  /// The CUDA device on which DLPack offers it, or null for the host. Where it lies at the moment is another matter.
  runtime::Device* home = nullptr;
};

void bind_array(nanobind::module_& module);

nanobind::object wrap(Array array);
/// Null unless the object is a `weft.Array`.
const Array* as_array(nanobind::handle object);

/// A copy on the host that Weft owns. The array must be up to date there.
runtime::Datum copy_on_host(const runtime::Datum& array);
/// Brings an array up to date on the host.
void bring_to_host(const runtime::Datum& array);

}  // namespace weft::python
