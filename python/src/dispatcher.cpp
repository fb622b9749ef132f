// A warm call runs no Python code. The subclass in weft/_jit.py has what the other calls need.

#include "dispatcher.hpp"

#include <nanobind/stl/string.h>

#include "gil.hpp"
#include "slots.hpp"
#include "specialisation.hpp"

namespace nb = nanobind;

namespace weft::python {
namespace {

/// A call keeps its trace alive, since another thread may drop it meanwhile.
using Shared = std::shared_ptr<const Specialisation>;

/// A function that is passed a new lambda at each call would otherwise grow for ever.
constexpr std::size_t kMostTraces = 256;

/// In the order of weft.Statistics.
nb::tuple statistics_of(const Specialisation& specialisation) {
  compile::Statistics part;
  without_gil([&] { part = specialisation.program().statistics(); });
  const runtime::TransferCounts& moved = part.transfers;
  return nb::make_tuple(1, part.kernels_compiled, part.kernels_loaded, part.launches, part.compile_seconds,
                        moved.uploads, moved.uploaded_bytes, moved.downloads, moved.downloaded_bytes);
}

/// Holds a lock of Python's, which lets go of the GIL while it waits.
class Holding {
 public:
  explicit Holding(const nb::object& lock) : release_(lock.attr("release")) { lock.attr("acquire")(); }
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() { Py_XDECREF(PyObject_CallNoArgs(release_.ptr())); }

 private:
  nb::object release_;
};

/// The GIL guards its members.
class Dispatcher {
 public:
  Dispatcher(nb::object function, nb::tuple names, nb::tuple statics, const std::string& device, int threads, int math)
      : function_(std::move(function)),
        parameters_{std::move(names), std::move(statics)},
        options_{.device = device, .threads = threads, .math = static_cast<Math>(math)} {}
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  /// `keywords` may be null.
  nb::object call(nb::handle self, nb::handle positional, nb::handle keywords) {
    if (is_tracing()) return call_in_trace(function_, parameters_.statics, positional, or_empty(keywords));
    Arguments arguments(parameters_, positional, keywords);
    if (const Shared known = look_up(arguments.signature())) return known->run(arguments);
    const nb::object fitted = self.attr("_fit")(positional, or_empty(keywords));
    if (fitted.is_none()) return find(self, arguments.signature())->run(arguments);
    Arguments converted(parameters_, fitted, {});
    return find(self, converted.signature())->run(converted);
  }

  std::string listing(nb::handle self, int stage, const nb::tuple& positional, const nb::dict& keywords) {
    const Shared found = find(self, Arguments(parameters_, positional, keywords).signature());
    std::string text;
    without_gil([&] { text = found->program().listing(static_cast<compile::Listing>(stage)); });
    return text;
  }

  std::string explain(const nb::tuple& positional, const nb::dict& keywords) const {
    Arguments arguments(parameters_, positional, keywords);
    compile::Options timed = options_;
    timed.time_kernels = true;
    return Specialisation(function_, arguments.signature(), timed).explain(arguments);
  }

  /// For each trace that is kept.
  nb::list statistics() const {
    nb::list all;
    for (const Shared& specialisation : std::vector(known_)) all.append(statistics_of(*specialisation));
    return all;
  }

  int traverse(visitproc visit, void* arg) const {
    Py_VISIT(function_.ptr());
    for (const auto& specialisation : known_) {
      if (const int stop = specialisation->traverse(visit, arg)) return stop;
    }
    return 0;
  }

  void clear() {
    std::exchange(known_, {});
    function_ = nb::none();
  }

 private:
  static nb::dict or_empty(nb::handle keywords) {
    return keywords.is_valid() ? nb::borrow<nb::dict>(keywords) : nb::dict();
  }

  Shared look_up(const Signature& signature) const {
    for (std::size_t k = known_.size(); k-- > 0;) {  // The list may change while static arguments are compared.
      if (known_[k]->signature().hash != signature.hash) continue;
      if (Shared known = known_[k]; known->signature().matches(signature)) return known;
    }
    return nullptr;
  }

  Shared find(nb::handle self, const Signature& signature) {
    const Holding tracing(self.attr("_tracing_lock")());
    if (Shared known = look_up(signature)) return known;
    Shared made = std::make_shared<const Specialisation>(function_, signature, options_);
    known_.push_back(made);
    if (known_.size() > kMostTraces) {
      const Shared oldest = known_.front();
      known_.erase(known_.begin());
      self.attr("_note_dropped")(statistics_of(*oldest));
    }
    return made;
  }

  nb::object function_;
  const Parameters parameters_;
  const compile::Options options_;
  std::vector<Shared> known_;  ///< Oldest first.
};

PyObject* call(PyObject* self, PyObject* positional, PyObject* keywords) {
  return reporting_errors<PyObject*>(nullptr, [&] {
    if (!nb::inst_ready(self)) throw nb::type_error("the function was not made by weft.jit");
    return nb::inst_ptr<Dispatcher>(self)->call(self, positional, keywords).release().ptr();
  });
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<Dispatcher>(self)->traverse(visit, arg) : 0;
}

int clear(PyObject* self) {
  if (nb::inst_ready(self)) nb::inst_ptr<Dispatcher>(self)->clear();
  return 0;
}

}  // namespace

void bind_dispatcher(nb::module_& module) {
  using namespace nb::literals;
  static const PyType_Slot kSlots[] = {{Py_tp_call, reinterpret_cast<void*>(call)},
                                       {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                       {Py_tp_clear, reinterpret_cast<void*>(clear)},
                                       {0, nullptr}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(kSlots))
      .def(nb::init<nb::object, nb::tuple, nb::tuple, const std::string&, int, int>(), "function"_a, "names"_a,
           "statics"_a, "device"_a, "threads"_a, "math"_a)
      .def("_statistics", &Dispatcher::statistics)
      .def("_explain", &Dispatcher::explain)
      .def("_listing", [](nb::pointer_and_handle<Dispatcher> self, int stage, const nb::tuple& positional,
                          const nb::dict& keywords) { return self.p->listing(self.h, stage, positional, keywords); });
}

}  // namespace weft::python
