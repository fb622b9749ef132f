#include "services.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "cli/process.hpp"
#include "compile/program.hpp"
#include "gil.hpp"
#include "numpy.hpp"
#include "support/lists.hpp"
#include "tracing.hpp"
#include "tuning/tune.hpp"

namespace nb = nanobind;

namespace weft::python {
namespace {

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// The fields of `_Declared` in weft/_script.py.
nb::tuple describe(const ops::ValueType& type) {
  nb::list parts;
  for (const ops::ValueType& part : type.parts) parts.append(describe(part));
  return nb::make_tuple(to_string(type), type.is_leaf() ? numpy::scalar_type(type.leaf) : nb::handle(Py_None),
                        type.rank, type.names, parts);
}

void bind_script(nb::module_& module) {
  using text::Script;
  nb::class_<Script>(module, "ParsedScript")
      .def("__init__", [](Script* self, const nb::bytes& path) { new (self) Script(Script::load(text_of(path))); })
      .def("names",
           [](const Script& script) { return mapped(script.entries(), [](auto& entry) { return entry.name; }); })
      .def("parameters",
           [](const Script& script, const std::string& name) {
             nb::list all;
             for (const text::Parameter& parameter : script.entry(name).parameters)
               all.append(nb::make_tuple(parameter.name, describe(parameter.type)));
             return all;
           })
      .def("stage",
           [](const Script& script, const std::string& name, const nb::tuple& positional, const nb::dict& keywords) {
             return call_in_trace(script, script.entry(name), positional, keywords);
           });
}

nb::list devices() {
  std::vector<compile::DeviceInfo> found;
  without_gil([&] { found = compile::list_devices(); });
  nb::list all;
  for (const compile::DeviceInfo& device : found) all.append(nb::make_tuple(device.name, device.description));
  return all;
}

nb::list tune(const std::string& device, int threads, double seconds, const nb::callable& progress) {
  const auto report = [&](const std::string& name, double done) {
    const nb::gil_scoped_acquire gil;
    progress(name, done);
  };
  std::vector<tuning::Result> results;
  interruptibly([&] { results = tuning::calibrate({device, threads, seconds, report}); });
  nb::list all;
  for (const tuning::Result& result : results)
    all.append(nb::make_tuple(result.device, result.threads, result.profile, result.seconds, result.median_error));
  return all;
}

int run_command(const std::vector<nb::bytes>& words) { return cli::run_as_process(mapped(words, text_of)); }

}  // namespace

void bind_services(nb::module_& module) {
  bind_script(module);
  module.def("devices", devices).def("tune", tune).def("run_command", run_command);
}

}  // namespace weft::python
