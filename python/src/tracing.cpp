#include "tracing.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "staging.hpp"

namespace weft::python {
namespace {

namespace nb = nanobind;

thread_local int traces_open = 0;

struct OpenTrace {
  OpenTrace() { ++traces_open; }
  OpenTrace(const OpenTrace&) = delete;
  OpenTrace& operator=(const OpenTrace&) = delete;
  ~OpenTrace() { --traces_open; }
};

nb::object entry_point(const char* name) { return nb::module_::import_("weft._tracing.entry").attr(name); }

// To and from the class Layout of weft/_tracing/entry.py.

nb::object to_python(const Layout& layout, nb::handle make) {
  nb::list parts;
  for (const Layout& part : layout.parts) parts.append(to_python(part, make));
  return make(static_cast<int>(layout.kind), static_cast<int>(layout.type.element), layout.type.rank, layout.weak,
              layout.object.is_valid() ? layout.object : nb::none(), parts);
}

Layout from_python(nb::handle layout) {
  const auto number = [&](const char* name) { return nb::cast<int>(layout.attr(name)); };
  Layout result{.kind = static_cast<Layout::Kind>(number("kind")),
                .type = {static_cast<ScalarType>(number("element")), number("rank")},
                .weak = nb::cast<bool>(layout.attr("weak")),
                .object = layout.attr("object")};
  for (const nb::handle part : layout.attr("parts")) result.parts.push_back(from_python(part));
  return result;
}

/// `factory` is a callable of weft._errors that makes the exception from the message and `more`.
template <class... More>
void raise(const char* factory, const char* message, More... more) noexcept {
  try {
    // A file's name or a line of it need not be UTF-8.
    const auto length = static_cast<Py_ssize_t>(std::strlen(message));
    const nb::object text = nb::steal(PyUnicode_DecodeUTF8(message, length, "replace"));
    if (!text.is_valid()) return;
    const nb::object error = nb::module_::import_("weft._errors").attr(factory)(text, more...);
    PyErr_SetObject(error.type().ptr(), error.ptr());
  } catch (nb::python_error& failure) {
    failure.restore();
  }
}

}  // namespace

void bind_tracing(nb::module_& module) {
  bind_staging(module);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      set_error(error);
    } catch (const InternalError& error) {
      set_error(error);
    }
  });
}

Traced trace(nb::handle function, const Layout& arguments, const Layout& keywords) {
  const OpenTrace open;
  const nb::object builder = nb::type<ir::Builder>()();
  const nb::object layout = entry_point("Layout");
  const nb::object traced =
      entry_point("trace")(builder, function, to_python(arguments, layout), to_python(keywords, layout));
  Traced result{.result = from_python(traced[0])};
  for (const nb::handle constant : traced[2]) result.constants.push_back(nb::borrow(constant));
  result.module = nb::cast<ir::Builder&>(builder).finish(ops::leaves(nb::cast<ops::Values>(traced[1])));
  return result;
}

bool is_tracing() { return traces_open > 0; }

nb::object call_in_trace(nb::handle function, nb::handle statics, nb::handle arguments, nb::handle keywords) {
  return entry_point("call_function")(function, statics, arguments, keywords);
}

nb::object call_in_trace(const text::Script& script, const text::Entry& entry, nb::handle arguments,
                         nb::handle keywords) {
  std::vector<std::string> names;
  std::vector<ops::ValueType> types;
  for (const text::Parameter& parameter : entry.parameters) {
    names.push_back(parameter.name);
    types.push_back(parameter.type);
  }
  // The entry lives as long as any copy of its script.
  const nb::object stage = nb::cpp_function([script, &entry](ir::Builder& builder, const ops::Values& values) {
    return script.call(builder, entry, values);
  });
  return entry_point("call_entry")(entry.name, names, types, stage, arguments, keywords);
}

void set_error(const Error& error) noexcept { raise("from_message", error.what(), is_tracing()); }

void set_error(const InternalError& error) noexcept { raise("InternalError", error.what()); }

}  // namespace weft::python
