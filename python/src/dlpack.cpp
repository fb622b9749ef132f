#include "dlpack.hpp"

#include <fmt/core.h>
#include <nanobind/ndarray.h>

#include "compile/devices.hpp"
#include "gil.hpp"
#include "runtime/device.hpp"
#include "runtime/exchange.hpp"

namespace nb = nanobind;

namespace weft::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;
using Code = nb::dlpack::dtype_code;

constexpr std::string_view kCudaPrefix = "cuda:";

/// The start of a DLManagedTensorVersioned. nanobind reads no version, and sets only the flag for read-only.
struct Head {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  void* context;
  void* deleter;
  std::uint64_t flags;
};

/// Null unless it is an unused capsule with a version.
Head* head_of(nb::handle capsule) {
  constexpr const char* kName = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  return static_cast<Head*>(PyCapsule_GetPointer(capsule.ptr(), kName));
}

nb::dlpack::dtype dtype_of(ScalarType type) {
  const Code code = is_float(type)      ? Code::Float
                    : is_signed(type)   ? Code::Int
                    : is_unsigned(type) ? Code::UInt
                                        : Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * byte_size(type)), 1};
}

ScalarType element_of(const Tensor& tensor) {
  for (int type = 0; type <= static_cast<int>(ScalarType::F64); ++type) {
    if (dtype_of(static_cast<ScalarType>(type)) == tensor.dtype()) return static_cast<ScalarType>(type);
  }
  throw nb::type_error(fmt::format("cannot take a CUDA array of {}-bit elements with DLPack's type code {}: the "
                                   "element types are bool, integers of 8 to 64 bits, float32 and float64",
                                   tensor.dtype().bits * tensor.dtype().lanes, tensor.dtype().code)
                           .c_str());
}

Tensor ask_for_tensor(nb::handle object, std::uintptr_t stream) {
  const nb::object produce = object.attr("__dlpack__");
  const nb::tuple version = nb::make_tuple(nb::dlpack::major_version, nb::dlpack::minor_version);
  nb::object capsule;
  try {
    capsule = produce(nb::arg("stream") = stream, nb::arg("max_version") = version);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = produce(nb::arg("stream") = stream);  // A producer from before DLPack 1.0.
  }
  // Another major version may lay the tensor out differently. The unused capsule calls the deleter.
  if (const Head* const head = head_of(capsule); head != nullptr && head->major_version != nb::dlpack::major_version) {
    throw nb::buffer_error(fmt::format("cannot take an array of DLPack {}.{}: Weft reads version {}",
                                       head->major_version, head->minor_version, nb::dlpack::major_version)
                               .c_str());
  }
  Tensor tensor;
  if (!nb::try_cast(capsule, tensor, false)) throw nb::type_error("__dlpack__ did not return an unused DLPack capsule");
  return tensor;
}

bool is_usable_in_place(const Tensor& tensor) {
  std::int64_t stride = 1;
  for (std::size_t axis = tensor.ndim(); axis-- > 0; stride *= tensor.shape_ptr()[axis]) {
    if (tensor.shape(axis) != 1 && tensor.stride(axis) != stride) return false;
  }
  return tensor.ndim() > 0 && tensor.ndim() <= runtime::kMaxRank && tensor.size() > 0 &&
         reinterpret_cast<std::uintptr_t>(tensor.data()) % tensor.itemsize() == 0;
}

/// Fetches all that lies between its first and last element, and lets NumPy pick them out.
nb::object download(const Tensor& tensor, runtime::Device& device) {
  const auto width = static_cast<std::int64_t>(tensor.itemsize());
  std::int64_t before = 0;
  std::int64_t after = width;
  for (std::size_t axis = 0; axis < tensor.ndim(); ++axis) {
    const std::int64_t reach = (tensor.shape_ptr()[axis] - 1) * tensor.stride(axis) * width;
    (reach < 0 ? before : after) += std::abs(reach);
  }
  runtime::StorageRef span;
  const void* first = &span;  // Any address serves for no elements.
  if (tensor.size() > 0) {
    without_gil([&] {
      span =
          runtime::borrow_on_device(device, reinterpret_cast<std::uintptr_t>(tensor.data()) - before, before + after);
      runtime::fetch(*span, 0, span->size);
    });
    first = span->data + before;
  }
  const std::vector<std::size_t> shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  return nb::ndarray<nb::numpy, nb::ro>(first, shape.size(), shape.data(), {}, tensor.stride_ptr(), tensor.dtype())
      .cast(nb::rv_policy::copy);
}

template <class Owner>
nb::object offer(const runtime::Datum& array, void* address, std::unique_ptr<Owner> owner, bool is_writable,
                 int device_type, int device_number) {
  const nb::capsule keeper(owner.get(), [](void* kept) noexcept {
    without_gil([kept] { delete static_cast<Owner*>(kept); });  // It may wait for a device.
  });
  owner.release();
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  const auto make = [&]<class View>(View) -> nb::object {
    return View(address, shape.size(), shape.data(), keeper, nullptr, dtype_of(array.element()), device_type,
                device_number)
        .cast();
  };
  return is_writable ? make(nb::ndarray<nb::array_api>()) : make(nb::ndarray<nb::array_api, nb::ro>());
}

}  // namespace

bool is_cuda_array(nb::handle object) {
  if (nb::isinstance<nb::type_object>(object) || !nb::hasattr(object, "__dlpack_device__")) return false;
  const int type = nb::cast<int>(nb::int_(object.attr("__dlpack_device__")()[0]));
  return type == nb::device::cuda::value || type == nb::device::cuda_managed::value;
}

CudaArray take_cuda_array(nb::handle object) {
  const int number = nb::cast<int>(object.attr("__dlpack_device__")()[1]);
  runtime::Device* device = nullptr;
  std::uintptr_t stream = 0;
  without_gil([&] {
    device =
        &compile::this_machine().find(fmt::format("{}{}", kCudaPrefix, number), nullptr, ", where an argument lies");
    stream = runtime::stream_of(*device);
  });
  const auto tensor = std::make_shared<const Tensor>(ask_for_tensor(object, stream));
  CudaArray taken{{{{element_of(*tensor)}, static_cast<int>(tensor->ndim())}, device}, tensor};
  if (!is_usable_in_place(*tensor)) return {{{}, device}, nullptr, download(*tensor, *device)};
  runtime::Datum& datum = taken.array.datum;
  std::copy_n(tensor->shape_ptr(), datum.rank, datum.sizes.begin());
  without_gil([&] {
    datum.storage =
        runtime::borrow_on_device(*device, reinterpret_cast<std::uintptr_t>(tensor->data()), tensor->nbytes());
  });
  return taken;
}

void mark_as_copy(const nb::capsule& capsule) {
  constexpr std::uint64_t kIsCopied = 2;
  if (Head* const head = head_of(capsule)) head->flags |= kIsCopied;
}

int cuda_number_of(const runtime::Device* device) {
  return device == nullptr ? -1 : std::stoi(device->properties().name.substr(kCudaPrefix.size()));
}

nb::object offer_on_host(const Array& array, bool copy) {
  bring_to_host(array.datum);
  const runtime::Datum offered = copy ? copy_on_host(array.datum) : array.datum;
  return offer(offered, offered.data(), std::make_unique<runtime::StorageRef>(offered.storage), copy,
               nb::device::cpu::value, 0);
}

nb::object offer_on_device(const Array& array, bool copy, std::intptr_t stream) {
  if (array.home == nullptr) throw nb::buffer_error("the array is on no CUDA device");
  runtime::Device& device = *array.home;
  std::unique_ptr<runtime::Loan> loan;
  if (array.datum.count() > 0) {
    without_gil([&] {
      loan = std::make_unique<runtime::Loan>(device, copy ? runtime::copy_on_device(device, array.datum) : array.datum);
      if (stream != -1) loan->make_ready_for(stream);
    });
  }
  void* const address = loan ? reinterpret_cast<void*>(loan->address()) : nullptr;
  return offer(array.datum, address, std::move(loan), copy, nb::device::cuda::value, cuda_number_of(&device));
}

}  // namespace weft::python
