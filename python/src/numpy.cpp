#include "numpy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace nb = nanobind;

namespace weft::python {
namespace numpy {
namespace {

// In the order of ScalarType.
constexpr std::array kNames = {"bool_",  "int8",   "int16",  "int32",   "int64",  "uint8",
                               "uint16", "uint32", "uint64", "float32", "float64"};
constexpr std::array kFormats = {"?", "b", "h", "i", "l", "B", "H", "I", "L", "f", "d"};

/// They are never released, as NumPy is never unloaded.
struct Types {
  nb::handle array;
  std::array<nb::handle, kNames.size()> scalars;
};

const Types& types() {
  // An import lets go of the GIL, so the lock of a static's initialiser could deadlock.
  static constinit Types known{};
  if (known.array.is_valid()) return known;
  const nb::module_ module = nb::module_::import_("numpy");
  for (std::size_t k = 0; k < kNames.size(); ++k) known.scalars[k] = nb::getattr(module, kNames[k]).release();
  known.array = nb::getattr(module, "ndarray").release();
  return known;
}

}  // namespace

nb::handle scalar_type(ScalarType type) { return types().scalars[static_cast<std::size_t>(type)]; }

nb::object scalar(Scalar value) { return scalar_type(value.type)(number(value)); }

bool is_plain(nb::handle object) {
  const auto is_its_type = [&](nb::handle type) { return type.is(object.type()); };
  return is_its_type(types().array) || std::ranges::any_of(types().scalars, is_its_type);
}

const char* format_of(ScalarType type) { return kFormats[static_cast<std::size_t>(type)]; }

std::optional<ScalarType> element_of(const Py_buffer& buffer) {
  const char* format = buffer.format + (std::strchr("@=<", buffer.format[0]) != nullptr ? 1 : 0);
  if (format[0] == '\0' || format[1] != '\0') return std::nullopt;
  const char letter = format[0] == 'q' ? 'l' : format[0] == 'Q' ? 'L' : format[0];
  const auto* found = std::ranges::find(kFormats, letter, [](const char* known) { return known[0]; });
  if (found == kFormats.end()) return std::nullopt;
  return static_cast<ScalarType>(found - kFormats.begin());
}

}  // namespace numpy

nb::object number(Scalar value) {
  if (value.type == ScalarType::Bool) return nb::bool_(value.bits != 0);
  if (is_float(value.type)) return nb::float_(value.as_float());
  return is_signed(value.type) ? nb::int_(value.as_int()) : nb::int_(value.bits);
}

}  // namespace weft::python
