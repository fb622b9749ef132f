#pragma once

#include <nanobind/nanobind.h>

namespace weft::python {

/// Adds ir::Builder, with the operations as its methods, and the trees and source positions that they work on.
void bind_staging(nanobind::module_& module);

}  // namespace weft::python
