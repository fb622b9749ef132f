#pragma once

#include <nanobind/nanobind.h>

namespace weft::python {

/// Adds the base of `weft.Function`, which finds the trace for a call's signature and runs it.
void bind_dispatcher(nanobind::module_& module);

}  // namespace weft::python
