// The extension module weft._core.

#include <nanobind/nanobind.h>

#include "tracing.hpp"

NB_MODULE(_core, module) {
  module.attr("__version__") = WEFT_VERSION;
  weft::python::bind_tracing(module);
}
