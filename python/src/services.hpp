#pragma once

#include <nanobind/nanobind.h>

namespace weft::python {

/// Adds text programs, devices, tuning and the `weft` command.
void bind_services(nanobind::module_& module);

}  // namespace weft::python
