#include "io/convert.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "io/allocate.hpp"

namespace weft::io {
namespace {

/// Holds every value of every scalar type, so one widening and one narrowing loop per type cover all pairs.
using Widest = long double;
static_assert(std::numeric_limits<Widest>::digits >= 64);

/// Calls `action` with a value of the C++ type that `type` stands for.
template <class Action>
auto with_type(ScalarType type, Action action) {
  switch (type) {
    case ScalarType::Bool: return action(bool{});
    case ScalarType::I8: return action(std::int8_t{});
    case ScalarType::I16: return action(std::int16_t{});
    case ScalarType::I32: return action(std::int32_t{});
    case ScalarType::I64: return action(std::int64_t{});
    case ScalarType::U8: return action(std::uint8_t{});
    case ScalarType::U16: return action(std::uint16_t{});
    case ScalarType::U32: return action(std::uint32_t{});
    case ScalarType::U64: return action(std::uint64_t{});
    case ScalarType::F32: return action(float{});
    case ScalarType::F64: break;
  }
  return action(double{});
}

template <class T>
bool holds(Widest value) {
  if (!std::isfinite(value)) return std::is_floating_point_v<T>;
  return value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max() &&
         static_cast<T>(value) == value;
}

void widen(ScalarType type, const std::byte* from, std::span<Widest> values) {
  with_type(type, [&]<class T>(T) { std::copy_n(reinterpret_cast<const T*>(from), values.size(), values.begin()); });
}

/// Stops at the first value that would change, and returns how many it stored.
std::size_t narrow(std::span<const Widest> values, ScalarType type, std::byte* to) {
  return with_type(type, [&]<class T>(T) {
    std::size_t i = 0;
    for (; i < values.size() && holds<T>(values[i]); ++i) reinterpret_cast<T*>(to)[i] = static_cast<T>(values[i]);
    return i;
  });
}

void convert_elements(ScalarType from, const std::byte* input, ScalarType to, std::byte* output, std::size_t count,
                      std::string_view source, std::size_t first) {
  std::array<Widest, 256> block;
  for (std::size_t start = 0; start < count; start += block.size()) {
    const std::span values(block.data(), std::min(block.size(), count - start));
    widen(from, input + start * byte_size(from), values);
    const std::size_t stored = narrow(values, to, output + start * byte_size(to));
    if (stored == values.size()) continue;
    const std::size_t position = start + stored;
    fail_in_file(
        source,
        fmt::format("the data is {}, but {} is needed, and converting would change {} (element {})", name_of(from),
                    name_of(to), to_string(Scalar::load(from, input + position * byte_size(from))), first + position));
  }
}

}  // namespace

runtime::Datum convert_exactly(const runtime::Datum& datum, ScalarType to, std::string_view source, std::size_t first) {
  if (datum.element() == to) return datum;
  runtime::Datum converted{.scalar = {to}, .rank = datum.rank};
  if (datum.rank == 0) {
    alignas(8) std::array<std::byte, 8> input{};
    alignas(8) std::array<std::byte, 8> output{};
    datum.scalar.store(input.data());
    convert_elements(datum.element(), input.data(), to, output.data(), 1, source, first);
    converted.scalar = Scalar::load(to, output.data());
    return converted;
  }
  converted = allocate_array(source, to, datum.shape());
  convert_elements(datum.element(), datum.data(), to, converted.data(), datum.count(), source, first);
  return converted;
}

}  // namespace weft::io
