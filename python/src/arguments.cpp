#include "arguments.hpp"

#include <bit>

#include "numpy.hpp"
#include "runtime/device.hpp"
#include "runtime/exchange.hpp"

namespace nb = nanobind;

namespace weft::python {
namespace {

using Kind = Layout::Kind;

constexpr std::size_t kUsualCount = 12;
constexpr int kDeepest = 100;

bool has_object(Kind kind) { return kind != Kind::Leaf && kind != Kind::Tuple && kind != Kind::List; }

std::size_t mixed(std::size_t hash, std::size_t more) { return (std::rotl(hash, 5) ^ more) * 0x9e3779b97f4a7c15; }

bool has(const nb::tuple& all, nb::handle one) {
  return all.size() > 0 && PySequence_Contains(all.ptr(), one.ptr()) == 1;
}

/// Tells equal objects apart by what they hold, such as two dataclasses with a field of 1 and of 1.0.
bool prints_alike(nb::handle left, nb::handle right) {
  const bool prints_its_address = Py_TYPE(left.ptr())->tp_repr == PyBaseObject_Type.tp_repr;
  return prints_its_address || PyUnicode_CheckExact(left.ptr()) || PyLong_CheckExact(left.ptr()) ||
         PyMethod_Check(left.ptr()) || nb::repr(left).equal(nb::repr(right));
}

/// 1, 1.0 and True are equal in Python, and so are 0.0 and -0.0, but each traces in its own way.
bool is_same_static(nb::handle left, nb::handle right) {
  if (left.is(right)) return true;
  if (!left.type().is(right.type())) return false;
  if (PyFloat_Check(left.ptr())) {
    const auto bits = [](nb::handle number) { return std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(number.ptr())); };
    return bits(left) == bits(right);
  }
  if (!PyTuple_Check(left.ptr())) return left.equal(right) && prints_alike(left, right);
  const auto lefts = nb::borrow<nb::tuple>(left);
  const auto rights = nb::borrow<nb::tuple>(right);
  bool is_same = lefts.size() == rights.size();
  for (std::size_t k = 0; is_same && k < lefts.size(); ++k) is_same = is_same_static(lefts[k], rights[k]);
  return is_same;
}

Layout read_layout(const Signature::Node*& next, const nb::object*& next_object) {
  const Signature::Node& node = *next++;
  Layout layout{node.kind, {node.element, node.rank}, node.weak};
  if (has_object(node.kind)) layout.object = *next_object++;
  for (std::uint32_t part = 0; part < node.parts; ++part) layout.parts.push_back(read_layout(next, next_object));
  return layout;
}

/// Empty if the object has no buffer.
struct Buffer : Py_buffer {
  explicit Buffer(nb::handle object) : Py_buffer{} {
    if (PyObject_GetBuffer(object.ptr(), this, PyBUF_RECORDS_RO) != 0) PyErr_Clear();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(this); }

  bool is_dense() const { return obj != nullptr && ndim <= runtime::kMaxRank && PyBuffer_IsContiguous(this, 'C') != 0; }
};

}  // namespace

bool Signature::matches(const Signature& other) const {
  return hash == other.hash && nodes == other.nodes && std::ranges::equal(objects, other.objects, is_same_static);
}

std::pair<Layout, Layout> Signature::layouts() const {
  const Node* next = nodes.data();
  const nb::object* next_object = objects.data();
  Layout positional = read_layout(next, next_object);
  if (next == nodes.data() + nodes.size()) return {std::move(positional), {.kind = Kind::Dict, .object = nb::tuple()}};
  return {std::move(positional), read_layout(next, next_object)};
}

Arguments::Arguments(const Parameters& parameters, nb::handle positional, nb::handle keywords) {
  data_.reserve(kUsualCount);
  owners_.reserve(kUsualCount);
  signature_.nodes.reserve(2 * kUsualCount);
  add_node({Kind::Tuple});
  const auto name_at = [&](std::size_t position) -> nb::handle {
    return position < parameters.names.size() ? PyTuple_GET_ITEM(parameters.names.ptr(), position) : Py_None;
  };
  const auto add_positional = [&](nb::handle object) {
    const std::uint32_t count = signature_.nodes[0].parts++;
    const nb::int_ position(count);
    add_argument(object, name_at(count).is_none() ? nb::handle(position) : name_at(count),
                 has(parameters.statics, position));
  };
  for (const nb::handle object : nb::borrow<nb::tuple>(positional)) add_positional(object);
  if (!keywords.is_valid()) return;

  const std::size_t given = signature_.nodes[0].parts;
  while (PyObject* const object = PyDict_GetItem(keywords.ptr(), name_at(signature_.nodes[0].parts).ptr()))
    add_positional(object);
  if (signature_.nodes[0].parts - given == nb::len(keywords)) return;
  const auto rest = nb::steal<nb::dict>(PyDict_Copy(keywords.ptr()));
  for (std::size_t position = given; position < signature_.nodes[0].parts; ++position) nb::del(rest[name_at(position)]);
  add_node({.kind = Kind::Dict, .parts = static_cast<std::uint32_t>(rest.size())});
  add_object(nb::tuple(rest));
  for (const auto [name, object] : rest) add_argument(object, name, has(parameters.statics, name));
}

Arguments::~Arguments() {
  try {
    let_go({});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the call has failed, and says so already.
  }
}

void Arguments::let_go(std::span<runtime::Datum> results) {
  for (const CudaArray& taken : cuda_arrays_) {
    for (runtime::Datum& result : results) {
      if (result.rank > 0 && &*result.storage == &*taken.array.datum.storage)
        result = runtime::copy_on_device(*taken.array.home, result);
    }
    taken.array.home->finish();
  }
}

void Arguments::add_argument(nb::handle object, nb::handle label, bool is_static) {
  label_ = label;
  is_static ? add_static(object) : add(object);
}

void Arguments::add(nb::handle object) {
  PyObject* const pointer = object.ptr();
  if (PyFloat_CheckExact(pointer) || PyLong_CheckExact(pointer) || PyBool_Check(pointer)) return add_number(object);
  if (const Array* const array = as_array(object)) return add_array(*array);
  if (numpy::is_plain(object) && add_buffer(object)) return;
  if (object.is_none() || PyUnicode_CheckExact(pointer) || PyFunction_Check(pointer)) return add_static(object);
  if (PyTuple_Check(pointer)) {
    const bool is_named = !PyTuple_CheckExact(pointer) && nb::hasattr(object, "_fields");
    return add_parts(is_named ? Kind::NamedTuple : Kind::Tuple, object.type(), object);
  }
  if (PyDict_Check(pointer)) return add_parts(Kind::Dict, nb::tuple(object), nb::tuple(object.attr("values")()));
  if (!is_cuda_array(object)) return add_converted(object);
  CudaArray taken = take_cuda_array(object);
  if (home_ == nullptr) home_ = taken.array.home;
  if (taken.on_host.is_valid()) return add(taken.on_host);
  add_array(cuda_arrays_.emplace_back(std::move(taken)).array);
}

void Arguments::add_number(nb::handle object) {
  Scalar number = Scalar::of_bool(object.ptr() == Py_True);
  if (PyFloat_CheckExact(object.ptr())) {
    number = {ScalarType::F64, std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(object.ptr()))};
  } else if (PyLong_CheckExact(object.ptr())) {
    int overflow = 0;
    number = {ScalarType::I64, static_cast<std::uint64_t>(PyLong_AsLongLongAndOverflow(object.ptr(), &overflow))};
    if (overflow != 0) {
      ask_package("convert", object);  // It refuses all but a u64.
      number = {ScalarType::U64, PyLong_AsUnsignedLongLong(object.ptr())};
    }
  }
  data_.emplace_back().scalar = number;
  add_node({.kind = Kind::Leaf, .element = number.type, .weak = number.type != ScalarType::Bool});
}

/// False, having added nothing, unless kernels can read it where it lies.
bool Arguments::add_buffer(nb::handle object) {
  const Buffer buffer(object);
  const std::optional element = buffer.is_dense() ? numpy::element_of(buffer) : std::nullopt;
  if (!element || reinterpret_cast<std::uintptr_t>(buffer.buf) % byte_size(*element) != 0) return false;
  runtime::Datum& datum = data_.emplace_back();
  if (buffer.ndim == 0) {
    datum.scalar = Scalar::load(*element, buffer.buf);
  } else {
    datum.scalar.type = *element;
    datum.rank = buffer.ndim;
    std::copy_n(buffer.shape, buffer.ndim, datum.sizes.begin());
    datum.storage = runtime::borrow(buffer.buf, buffer.len);
    owners_.push_back(nb::borrow(object));  // NumPy moves no memory of an array that has other references.
  }
  add_node({Kind::Leaf, *element, static_cast<std::uint8_t>(buffer.ndim)});
  return true;
}

void Arguments::add_array(const Array& array) {
  if (home_ == nullptr) home_ = array.home;
  data_.push_back(array.datum);
  add_node({Kind::Leaf, array.datum.element(), static_cast<std::uint8_t>(array.datum.rank)});
}

/// `convert` in weft/_data.py says what its answers mean.
void Arguments::add_converted(nb::handle object) {
  const nb::object converted = ask_package("convert", object);
  if (converted.is_none()) return add_static(object);
  if (PyList_Check(converted.ptr())) return add_parts(Kind::List, {}, nb::tuple(converted));
  if (PyTuple_Check(converted.ptr()))
    return add_parts(Kind::Fields, nb::object(converted[0]), nb::object(converted[1]), nb::cast<int>(converted[2]));
  if (!add_buffer(converted)) internal_fault("an argument is still of no use after its conversion");
}

void Arguments::add_static(nb::handle object) {
  const Py_hash_t hash = PyObject_Hash(object.ptr());
  if (hash == -1) {
    PyErr_Clear();
    ask_package("refuse_static", object);
  }
  add_node({Kind::Static});
  add_object(object);
  signature_.hash = mixed(signature_.hash, hash);
}

/// `parts` is a tuple.
void Arguments::add_parts(Kind kind, nb::handle object, nb::handle parts, int rank) {
  if (++depth_ > kDeepest) ask_package("refuse_depth", nb::int_(kDeepest));
  const auto all = nb::borrow<nb::tuple>(parts);
  add_node({.kind = kind, .rank = static_cast<std::uint8_t>(rank), .parts = static_cast<std::uint32_t>(all.size())});
  if (has_object(kind)) add_object(object);
  for (const nb::handle part : all) add(part);
  --depth_;
}

void Arguments::add_node(const Signature::Node& node) {
  signature_.nodes.push_back(node);
  signature_.hash = mixed(signature_.hash, std::bit_cast<std::uint64_t>(node));
}

void Arguments::add_object(nb::handle object) { signature_.objects.push_back(nb::borrow(object)); }

nb::object Arguments::ask_package(const char* function, nb::handle object) const {
  return nb::module_::import_("weft._data").attr(function)(object, label_);
}

}  // namespace weft::python
