#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "ir/module.hpp"
#include "text/script.hpp"

/// Running Python functions on placeholders. All of this needs the GIL.
namespace weft::python {

/// How Python objects map to the parameters or results of a module, which are the leaves from left to right.
struct Layout {
  enum class Kind : std::uint8_t {
    Leaf,    ///< A scalar or an array of scalars.
    Static,  ///< `object` itself, which is no data: None, a string, a function.
    Tuple,   ///< Of `parts`, like all that follow.
    List,
    NamedTuple,  ///< `object` is the class, to be called with the parts.
    Dict,        ///< `object` is a tuple of the keys.
    Fields,      ///< An element or array of a structured dtype; `object` is a tuple of the names. Never a result.
  };

  Kind kind = Kind::Leaf;
  /// Of a Leaf. For a Tuple, NamedTuple, Dict or Fields, a rank above 0 means an array of such, held as an array of
  /// that rank for each leaf.
  ir::Type type;
  bool weak = false;  ///< A Python int or float, passed as I64 or F64, which takes the type of what it meets.
  nanobind::object object;
  std::vector<Layout> parts;
};

struct Traced {
  ir::Module module;
  Layout result;
  /// What the function captured: private, contiguous NumPy arrays, which the module takes after the arguments.
  std::vector<nanobind::object> constants;
};

/// Adds what the package's Python code traces with, and has nanobind turn weft::Error into the package's exceptions.
void bind_tracing(nanobind::module_& module);

/// Calls `function(*arguments, **keywords)` on placeholders. `arguments` is a Tuple and `keywords` a Dict, and their
/// leaves are the module's parameters in that order. Throws nanobind::python_error or weft::Error.
Traced trace(nanobind::handle function, const Layout& arguments, const Layout& keywords);

/// Whether this thread is inside `trace`. Then a compiled function must not run, but be called as below. It is cheap.
bool is_tracing();
/// Makes a call of a jitted Python function part of this thread's trace. `statics` are positions and names, and
/// `keywords` is a dict.
nanobind::object call_in_trace(nanobind::handle function, nanobind::handle statics, nanobind::handle arguments,
                               nanobind::handle keywords);
/// The same for an entry point of a script.
nanobind::object call_in_trace(const text::Script& script, const text::Entry& entry, nanobind::handle arguments,
                               nanobind::handle keywords);

/// Sets Python's current exception to the subclass of `weft.Error` that fits the message.
void set_error(const Error& error) noexcept;
/// The same, with `weft.InternalError`.
void set_error(const InternalError& error) noexcept;

}  // namespace weft::python
