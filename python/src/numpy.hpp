#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "support/scalar.hpp"

/// NumPy, through Python's own protocols, so that one build serves every version. It is imported at first need.
namespace weft::python::numpy {

/// numpy.float32 and the like.
nanobind::handle scalar_type(ScalarType type);
nanobind::object scalar(Scalar value);

/// Whether it is an ndarray, and no subclass, or a scalar of a type that Weft has.
bool is_plain(nanobind::handle object);

/// In the notation of the buffer protocol.
const char* format_of(ScalarType type);
/// Nothing if Weft has no such type, or it is in the other byte order.
std::optional<ScalarType> element_of(const Py_buffer& buffer);

}  // namespace weft::python::numpy

namespace weft::python {

/// A bool, int or float.
nanobind::object number(Scalar value);

}  // namespace weft::python
