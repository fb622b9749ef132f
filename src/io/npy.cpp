#include "io/npy.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <numeric>

#include "io/allocate.hpp"
#include "io/convert.hpp"
#include "io/npy_header.hpp"
#include "io/progress.hpp"
#include "support/lists.hpp"

namespace weft::io {
namespace {

using runtime::Datum;
using Shape = std::vector<std::int64_t>;

/// The bits of the f32 that equals a float16.
std::uint32_t widen_half(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16;
  const std::uint32_t magnitude = half & 0x7fffU;
  if (magnitude < 0x400) return sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  const std::uint32_t added_bias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  return sign | ((magnitude << 13) + (added_bias << 23));
}

template <class Bits, class Decode>
void copy_decoding(const char* from, std::int64_t stride, std::int64_t count, bool swapped, std::byte* to,
                   Decode decode) {
  for (std::int64_t i = 0; i < count; ++i) {
    Bits bits;
    std::memcpy(&bits, from + i * stride, sizeof bits);
    if (swapped) bits = static_cast<Bits>(__builtin_bswap64(bits) >> (64 - 8 * sizeof bits));
    const auto decoded = decode(bits);
    std::memcpy(to + i * sizeof decoded, &decoded, sizeof decoded);
  }
}

void copy_run(const NpyField& field, const char* from, std::int64_t stride, std::int64_t count, std::byte* to) {
  const auto copy = [&]<class Bits>(Bits, auto decode) {
    copy_decoding<Bits>(from, stride, count, field.swapped, to, decode);
  };
  const auto same = [](auto bits) { return bits; };
  // NumPy takes any byte but 0 as true, while generated code relies on 1.
  if (field.element == ScalarType::Bool) return copy(std::uint8_t{}, [](std::uint8_t byte) { return byte != 0; });
  if (field.width != byte_size(*field.element)) return copy(std::uint16_t{}, widen_half);
  switch (field.width) {
    case 1: return copy(std::uint8_t{}, same);
    case 2: return copy(std::uint16_t{}, same);
    case 4: return copy(std::uint32_t{}, same);
    default: return copy(std::uint64_t{}, same);
  }
}

/// The axes of a field that has elements, in row-major order. Those that memory does not tell apart are merged.
struct Axes {
  /// `shape` is that of the part to read, which may have fewer rows than the file.
  Axes(const NpyHeader& header, const NpyField& field, const Shape& shape) {
    const std::size_t rank = header.shape.size();
    Shape outer(rank);
    std::int64_t stride = header.item_bytes;
    for (std::size_t i = 0; i < rank; ++i) {
      const std::size_t axis = header.fortran_order ? i : rank - 1 - i;
      outer[axis] = std::exchange(stride, stride * header.shape[axis]);
    }
    for (std::size_t axis = 0; axis < rank; ++axis) add(shape[axis], outer[axis]);
    if (rank > 0) row_stride = outer[0];
    for (std::size_t axis = 0; axis < field.shape.size(); ++axis) add(field.shape[axis], field.strides[axis]);
    if (!sizes.empty()) return;
    sizes = {1};
    strides = {field.width};
  }

  void add(std::int64_t size, std::int64_t stride) {
    if (size == 1) return;
    if (!sizes.empty() && strides.back() == size * stride) {
      sizes.back() *= size;
      strides.back() = stride;
    } else {
      sizes.push_back(size);
      strides.push_back(stride);
    }
  }

  /// Where a run along the last axis starts.
  std::int64_t offset_of(std::int64_t run) const {
    std::int64_t offset = 0;
    for (std::size_t axis = sizes.size() - 1; axis-- > 0; run /= sizes[axis])
      offset += run % sizes[axis] * strides[axis];
    return offset;
  }

  Shape sizes;
  Shape strides;
  std::int64_t row_stride = 0;
};

/// Goes tile by tile, so that Fortran order costs no cache miss for each element.
void gather(const Source& source, const NpyField& field, const Axes& axes, const char* from, Datum& array) {
  constexpr std::int64_t kTile = 256;
  const std::int64_t length = axes.sizes.back();
  const std::int64_t stride = axes.strides.back();
  const std::int64_t runs = array.count() / length;
  const std::int64_t width = byte_size(array.element());
  Progress progress(source, bytes_in(array));
  std::int64_t done = 0;
  for (std::int64_t first = 0; first < runs; first += kTile) {
    for (std::int64_t start = 0; start < length; start += kTile) {
      const std::int64_t count = std::min(kTile, length - start);
      for (std::int64_t run = first; run < std::min(first + kTile, runs); ++run, done += count * width) {
        copy_run(field, from + axes.offset_of(run) + start * stride, stride, count,
                 array.data() + (run * length + start) * width);
      }
      progress.pass(done);
    }
  }
}

Datum extract(const Source& source, const NpyHeader& header, const NpyField& field, const Shape& shape,
              std::int64_t first_row) {
  Datum array = array_of(*field.element, shape);
  if (array.count() == 0) return allocate_array(source.name, array.element(), shape);
  const Axes axes(header, field, shape);
  const char* const from = header.data.data() + field.offset + first_row * axes.row_stride;
  const bool is_plain = axes.strides == Shape{byte_size(array.element())} && field.width == axes.strides[0] &&
                        !field.swapped && reinterpret_cast<std::uintptr_t>(from) % field.width == 0;
  const auto has_only_0_and_1 = [&] {
    return std::all_of(from, from + array.count(), [](char byte) { return byte == 0 || byte == 1; });
  };
  if (is_plain && source.owner && array.rank > 0 && (array.element() != ScalarType::Bool || has_only_0_and_1())) {
    array.storage = runtime::adopt(source.owner, from, bytes_in(array));
    return array;
  }
  array.storage = allocate_for(source.name, bytes_in(array));
  gather(source, field, axes, from, array);
  return array.rank == 0 ? Datum{element_at(array, 0)} : array;
}

std::string_view describe_unsupported(std::string_view descr) {
  const std::size_t kind = descr.find_first_not_of("<>|=");
  switch (descr[kind]) {
    case 'c':
    case 'f': return "floats of over 64 bits";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    default: return "elements of an unknown type";
  }
}

Datum read_field(const Source& source, const NpyHeader& header, const NpyField& field, const Field& wanted,
                 std::optional<NpyRows> rows) {
  const std::string place = field.name.empty() ? source.name : source.name + ", field " + quote(field.name);
  if (!field.element) {
    fail_in_file(place, fmt::format("it holds {} ({}); Weft reads bools, integers, floats and complex numbers",
                                    describe_unsupported(field.descr), quote(field.descr)));
  }
  Shape shape = joined(header.shape, field.shape);
  if (shape.size() > runtime::kMaxRank) {
    fail_in_file(place, fmt::format("the array has rank {}; the limit is {}", shape.size(), runtime::kMaxRank));
  }
  if (std::ssize(shape) != wanted.rank) {
    const std::string sizes = fmt::format("{}", fmt::join(shape, ", "));
    const std::string message =
        fmt::format("{}: error: the array has the shape ({}), of rank {}, but rank {} is needed", place, sizes,
                    shape.size(), wanted.rank);
    if (!field.name.empty()) throw Error(message);
    throw WrongRank(message, fmt::format("it holds {}[{}], which has rank {}, not {}", name_of(*field.element), sizes,
                                         shape.size(), wanted.rank));
  }
  if (rows) shape[0] = rows->count;
  const std::int64_t first_row = rows ? rows->first : 0;
  const Datum part = extract(source, header, field, shape, first_row);
  return convert_exactly(part, wanted.element, place,
                         rows && rows->count > 0 ? part.count() / rows->count * first_row : 0);
}

/// For each leaf of the type, its field in the file.
std::vector<std::size_t> choose_fields(const Source& source, const NpyHeader& header, const ops::ValueType& type) {
  const Names names = mapped(header.fields, [](const NpyField& field) { return field.name; });
  const Names wanted = names_of(fields_of(type));
  if (names.empty()) source.fail("its elements have no fields");
  if (type.is_leaf() != names.front().empty()) {
    source.fail(
        type.is_leaf()
            ? fmt::format("it holds records with the fields {}, but {} is needed", quote_all(names), to_string(type))
            : fmt::format("it holds one array of scalars, without fields, but {} is needed", to_string(type)));
  }
  if (type.form == ops::Form::Record) return find_names(source.name, "field", wanted, names);
  if (names.size() != wanted.size()) {
    source.fail(fmt::format("it has the fields {}, but {} needs {}", quote_all(names), to_string(type), wanted.size()));
  }
  std::vector<std::size_t> in_order(names.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  return in_order;
}

}  // namespace

Leaves read_npy(const Source& source, const ops::ValueType& type, std::optional<NpyRows> rows) {
  const NpyHeader header = read_npy_header(source);
  const std::vector<Field> wanted = fields_of(type);
  Leaves leaves;
  for (const std::size_t field : choose_fields(source, header, type)) {
    leaves.push_back(read_field(source, header, header.fields[field], wanted[leaves.size()], rows));
  }
  return leaves;
}

std::string_view raw_bytes(const Datum& datum) {
  const void* const start = datum.rank == 0 ? static_cast<const void*>(&datum.scalar.bits) : datum.data();
  return {static_cast<const char*>(start), bytes_in(datum)};
}

void write_npy(OutputFile& file, const ops::ValueType& type, const Leaves& leaves) {
  file.write(format_npy_header(type, leaves.front().shape()));
  write_npy_elements(file, leaves);
}

void write_npy_elements(OutputFile& file, const Leaves& leaves) {
  if (leaves.size() == 1) return file.write(raw_bytes(leaves.front()));
  const std::vector<std::string_view> columns = mapped(leaves, raw_bytes);
  std::string packed;
  for (std::int64_t i = 0, count = leaves.front().count(); i < count; ++i) {
    for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      const std::size_t width = byte_size(leaves[leaf].element());
      packed.append(columns[leaf].data() + i * width, width);
    }
    file.drain_if_large(packed);
  }
  file.write(packed);
}

}  // namespace weft::io
