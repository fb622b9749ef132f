#pragma once

#include <nanobind/nanobind.h>

#include "tracing.hpp"

namespace weft::python {

/// For a slot of a Python type, which nanobind does not wrap. If `work` throws, sets Python's error and gives `failed`.
template <class Result, class Work>
Result reporting_errors(Result failed, const Work& work) noexcept {
  try {
    return work();
  } catch (nanobind::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_error(error);
  } catch (const InternalError& error) {
    set_error(error);
  } catch (const nanobind::builtin_exception& error) {
    const bool is_of_buffers = error.type() == nanobind::exception_type::buffer_error;
    PyErr_SetString(is_of_buffers ? PyExc_BufferError : PyExc_TypeError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    set_error(InternalError(error.what()));
  }
  return failed;
}

}  // namespace weft::python
