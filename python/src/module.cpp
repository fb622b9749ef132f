// The extension module weft._core.

#include <nanobind/nanobind.h>

#include "array.hpp"
#include "dispatcher.hpp"
#include "services.hpp"
#include "tracing.hpp"

NB_MODULE(_core, module) {
  module.attr("__version__") = WEFT_VERSION;
  nanobind::set_leak_warnings(false);  // Whatever a daemon thread or another extension still holds would count.
  weft::python::bind_tracing(module);
  weft::python::bind_array(module);
  weft::python::bind_dispatcher(module);
  weft::python::bind_services(module);
}
