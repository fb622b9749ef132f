#include "array.hpp"

#include <fmt/core.h>

#include <cstring>

#include "dlpack.hpp"
#include "gil.hpp"
#include "numpy.hpp"
#include "runtime/transfers.hpp"
#include "slots.hpp"

namespace nb = nanobind;

namespace weft::python {
namespace {

static_assert(std::is_same_v<Py_ssize_t, std::int64_t>);

/// The subclass that Python code defines. The package keeps it alive.
constinit PyObject* array_class = nullptr;

void describe(const runtime::Datum& array, Py_buffer& view, int flags) {
  if ((flags & PyBUF_WRITABLE) != 0) throw nb::buffer_error("a weft.Array is read-only");
  bring_to_host(array);
  const auto wants = [&](int request) { return (flags & request) == request; };
  auto strides = std::make_unique<Py_ssize_t[]>(array.rank);
  std::uint64_t stride = byte_size(array.element());  // Sizes beside a zero may overflow.
  for (int axis = array.rank; axis-- > 0; stride *= array.sizes[axis]) strides[axis] = static_cast<Py_ssize_t>(stride);
  view = {.buf = array.data(),
          .len = array.count() * byte_size(array.element()),
          .itemsize = byte_size(array.element()),
          .readonly = 1,
          .ndim = wants(PyBUF_ND) ? array.rank : 1,
          .format = wants(PyBUF_FORMAT) ? const_cast<char*>(numpy::format_of(array.element())) : nullptr,
          .shape = wants(PyBUF_ND) ? const_cast<Py_ssize_t*>(array.sizes.data()) : nullptr,
          .strides = wants(PyBUF_STRIDES) ? strides.get() : nullptr};
  if (wants(PyBUF_F_CONTIGUOUS) && PyBuffer_IsContiguous(&view, 'F') == 0)
    throw nb::buffer_error("a weft.Array is in row-major order");
  view.internal = strides.release();
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return reporting_errors(-1, [&] {
    describe(nb::cast<const Array&>(nb::handle(self)).datum, *view, flags);
    view->obj = Py_NewRef(self);
    return 0;
  });
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) { delete[] static_cast<Py_ssize_t*>(view->internal); }

nb::tuple shape_of(const Array& array) {
  nb::list sizes;
  for (const std::int64_t size : array.datum.shape()) sizes.append(size);
  return nb::tuple(sizes);
}

}  // namespace

void bind_array(nb::module_& module) {
  static const PyType_Slot kSlots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                                       {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
                                       {0, nullptr}};
  nb::class_<Array>(module, "ArrayData", nb::type_slots(kSlots))
      .def_prop_ro("shape", shape_of, "The size of each axis.")
      .def_prop_ro("_scalar_type", [](const Array& array) { return numpy::scalar_type(array.datum.element()); })
      .def_prop_ro("_cuda_device", [](const Array& array) { return cuda_number_of(array.home); })
      .def_static("_mark_as_copy", mark_as_copy)
      .def("_offer_on_host", offer_on_host, nb::arg("copy"))
      .def("_offer_on_device", offer_on_device, nb::arg("copy"), nb::arg("stream"));
  module.def(
      "set_array_class", [](const nb::type_object& type) { array_class = type.ptr(); }, nb::arg("cls"));
}

nb::object wrap(Array array) {
  nb::object object = nb::inst_alloc(array_class);
  new (nb::inst_ptr<Array>(object)) Array(std::move(array));
  nb::inst_mark_ready(object);
  return object;
}

const Array* as_array(nb::handle object) {
  return object.type().ptr() == array_class && nb::inst_ready(object) ? nb::inst_ptr<Array>(object) : nullptr;
}

runtime::Datum copy_on_host(const runtime::Datum& array) {
  const std::size_t bytes = array.count() * byte_size(array.element());
  runtime::Datum copy = array;
  copy.offset = 0;
  copy.storage = runtime::try_allocate(bytes);
  if (!copy.storage) fail_at(nullptr, fmt::format("out of memory: cannot allocate {} bytes", bytes));
  std::memcpy(copy.data(), array.data(), bytes);
  return copy;
}

void bring_to_host(const runtime::Datum& array) {
  if (runtime::is_tracked(*array.storage)) without_gil([&] { runtime::fetch(array); });
}

}  // namespace weft::python
