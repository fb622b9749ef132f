#include "specialisation.hpp"

#include "brevity.hpp"
#include "cli/explanation.hpp"
#include "compile/devices.hpp"
#include "gil.hpp"
#include "numpy.hpp"
#include "runtime/device.hpp"
#include "runtime/frame.hpp"
#include "runtime/resources.hpp"

namespace nb = nanobind;

namespace weft::python {
namespace {

using Kind = Layout::Kind;
using runtime::Datum;

/// Storage of Weft's own stays on a device between calls, and needs no GIL to be freed.
std::vector<Datum> owned_copies(const std::vector<nb::object>& arrays) {
  nb::list all;
  for (const nb::object& array : arrays) all.append(array);
  Arguments borrowed({}, nb::tuple(all), {});
  std::vector<Datum> copies;
  for (const Datum& datum : borrowed.data()) copies.push_back(datum.rank > 0 ? copy_on_host(datum) : datum);
  return copies;
}

nb::object rebuild(const Layout& layout, Datum*& next, runtime::Device* home) {
  if (layout.kind == Kind::Static) return layout.object;
  if (layout.kind == Kind::Leaf) {
    Datum& datum = *next++;
    if (datum.rank > 0) return wrap({std::move(datum), home});
    return layout.weak ? number(datum.scalar) : numpy::scalar(datum.scalar);
  }
  const auto parts = nb::steal<nb::tuple>(PyTuple_New(std::ssize(layout.parts)));
  if (!parts.is_valid()) throw nb::python_error();
  for (std::size_t k = 0; k < layout.parts.size(); ++k)
    PyTuple_SET_ITEM(parts.ptr(), k, rebuild(layout.parts[k], next, home).release().ptr());
  if (layout.kind == Kind::List) return nb::list(nb::handle(parts));
  if (layout.kind == Kind::NamedTuple) return layout.object(*parts);
  if (layout.kind == Kind::Tuple) return parts;
  nb::dict named;
  for (std::size_t k = 0; k < layout.parts.size(); ++k) named[nb::object(layout.object[k])] = parts[k];
  return named;
}

int traverse_layout(const Layout& layout, visitproc visit, void* arg) {
  Py_VISIT(layout.object.ptr());
  for (const Layout& part : layout.parts) {
    if (const int stop = traverse_layout(part, visit, arg)) return stop;
  }
  return 0;
}

}  // namespace

Specialisation::Specialisation(nb::handle function, const Signature& signature, const compile::Options& options)
    : signature_(signature) {
  const auto [positional, keywords] = signature.layouts();
  Traced traced = trace(function, positional, keywords);
  result_ = std::move(traced.result);
  result_count_ = traced.module.entry().results.size();
  is_shallow_ = has_only_shallow_forms(traced.module);
  constants_ = owned_copies(traced.constants);
  without_gil([&] {
    runtime::Device* const device =
        runtime::find_resources(compile::this_machine(), options.device, options.threads).device;
    if (device != nullptr && device->properties().dialect == drivers::Dialect::Cuda) home_ = device;
    program_ = std::make_unique<compile::Program>(std::move(traced.module), options);
  });
}

nb::object Specialisation::run(Arguments& arguments) const {
  arguments.data().insert(arguments.data().end(), constants_.begin(), constants_.end());
  runtime::ShortList<Datum, 8> results(result_count_);
  const auto work = [&] {
    program_->run(arguments.data(), {results.data(), result_count_});
    arguments.let_go({results.data(), result_count_});
  };
  // Listening takes a system call, which is a fifth of a tiny call's time.
  if (is_shallow_ && are_small(arguments.data())) {
    without_gil(std::cref(work));
  } else {
    interruptibly(std::cref(work));
  }
  Datum* next = results.data();
  return rebuild(result_, next, home_ != nullptr ? home_ : arguments.home());
}

std::string Specialisation::explain(Arguments& arguments) const {
  arguments.data().insert(arguments.data().end(), constants_.begin(), constants_.end());
  // The run starts from the host, which must not cost the arguments their places on devices.
  std::vector<Datum> inputs(arguments.data().begin(), arguments.data().end());
  for (Datum& input : inputs) {
    if (input.rank == 0) continue;
    bring_to_host(input);
    input.storage = runtime::borrow(input.storage->data, input.storage->size);
  }
  const auto timed_run = [&] {
    std::vector<Datum> results(result_count_);
    const double start = runtime::clock_seconds();
    program_->run(inputs, results);
    for (const Datum& result : results) runtime::fetch(result);
    return runtime::clock_seconds() - start;
  };
  std::string text;
  interruptibly([&] { text = cli::to_text(cli::explain_run(*program_, inputs, timed_run)); });
  return text;
}

int Specialisation::traverse(visitproc visit, void* arg) const {
  for (const nb::object& object : signature_.objects) Py_VISIT(object.ptr());
  return traverse_layout(result_, visit, arg);
}

}  // namespace weft::python
