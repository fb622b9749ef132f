// The extension module weft._core.

#include <nanobind/nanobind.h>

NB_MODULE(_core, module) {
  module.attr("__version__") = WEFT_VERSION;
}
