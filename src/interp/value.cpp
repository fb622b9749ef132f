#include "interp/value.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <optional>

namespace weft::interp {
namespace {

/// The system grants more memory than it has and kills the process later, so we keep count ourselves.
std::atomic<std::uint64_t> bytes_in_use{0};

std::uint64_t physical_memory() {
  static const std::uint64_t bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return bytes;
}

std::shared_ptr<std::byte> try_allocate(std::uint64_t bytes) {
  if (bytes > physical_memory() || bytes_in_use + bytes > physical_memory()) return nullptr;
  auto* data = static_cast<std::byte*>(std::malloc(std::max<std::uint64_t>(bytes, 1)));
  if (data == nullptr) return nullptr;
  bytes_in_use += bytes;
  return {data, [bytes](std::byte* released) {
            std::free(released);
            bytes_in_use -= bytes;
          }};
}

/// `unit` times the sizes, unless that overflows.
std::optional<std::int64_t> checked_product(std::int64_t unit, const Shape& shape) {
  if (std::any_of(shape.begin(), shape.end(), [](std::int64_t size) { return size < 0; })) {
    internal_fault(fmt::format("an array of shape [{}]", fmt::join(shape, ", ")));
  }
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  for (const std::int64_t size : shape) {
    if (__builtin_mul_overflow(unit, size, &unit)) return std::nullopt;
  }
  return unit;
}

bool comes_before(Scalar left, Scalar right) {
  if (!is_float(left.type)) return is_signed(left.type) ? left.as_int() < right.as_int() : left.bits < right.bits;
  const double x = left.as_float();
  const double y = right.as_float();
  return x < y || (std::isnan(y) && !std::isnan(x));
}

}  // namespace

std::int64_t Value::count() const {
  std::uint64_t count = 1;  // Sizes beside a zero may overflow on the way.
  for (const std::int64_t size : shape) count *= size;
  return static_cast<std::int64_t>(count);
}

Value allocate(ScalarType element, Shape shape, const SitePtr& site) {
  const std::optional<std::int64_t> bytes = checked_product(byte_size(element), shape);
  std::shared_ptr<std::byte> data = bytes ? try_allocate(*bytes) : nullptr;
  if (!data) {
    fail_at(site, fmt::format("out of memory: cannot allocate {} bytes for {}[{}]",
                              bytes ? std::to_string(*bytes) : "over 2^63", name_of(element), fmt::join(shape, ", ")));
  }
  return {{element, 0}, std::move(shape), std::move(data)};
}

Value writable(Value array, const SitePtr& site) {
  if (array.data.use_count() == 1) return array;
  Value copy = allocate(array.element(), array.shape, site);
  std::copy_n(array.data.get(), array.bytes(), copy.data.get());
  return copy;
}

std::int64_t position_of(const Value& array, std::span<const std::int64_t> indices) {
  std::uint64_t position = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    position *= array.shape[axis];
    if (axis >= indices.size()) continue;
    if (indices[axis] < 0 || indices[axis] >= array.shape[axis]) {
      internal_fault(fmt::format("the unchecked index [{}] is outside the shape [{}]", fmt::join(indices, ", "),
                                 fmt::join(array.shape, ", ")));
    }
    position += indices[axis];
  }
  return static_cast<std::int64_t>(position);
}

void require_row_shape(const Value& array, std::size_t leading_axes, const Value& item) {
  const auto row_shape = std::span(array.shape).subspan(leading_axes);
  if (std::equal(row_shape.begin(), row_shape.end(), item.shape.begin(), item.shape.end())) return;
  internal_fault(fmt::format("a row of shape [{}] is stored in an array of shape [{}]", fmt::join(item.shape, ", "),
                             fmt::join(array.shape, ", ")));
}

void store(const Value& array, std::span<const std::int64_t> indices, const Value& item) {
  require_row_shape(array, indices.size(), item);
  std::byte* address = array.address(position_of(array, indices));
  if (item.is_array()) {
    std::copy_n(item.data.get(), item.bytes(), address);
  } else {
    item.scalar.store(address);
  }
}

Value view(const Value& array, std::int64_t offset, Shape shape) {
  const std::optional<std::int64_t> count = checked_product(1, shape);
  if (count == 0) return {array.scalar, std::move(shape), array.data};
  if (!count || offset < 0 || *count > array.count() - offset) {
    internal_fault(fmt::format("a view of shape [{}] at {} is outside an array of {} elements", fmt::join(shape, ", "),
                               offset, array.count()));
  }
  return {array.scalar, std::move(shape), {array.data, array.address(offset)}};
}

Value sorted(const Value& vector, bool gives_order, const SitePtr& site) {
  const std::int64_t n = vector.count();
  Value order = allocate(ScalarType::I64, {n}, site);
  auto* positions = reinterpret_cast<std::int64_t*>(order.data.get());
  std::iota(positions, positions + n, std::int64_t{0});
  std::stable_sort(positions, positions + n,
                   [&](std::int64_t i, std::int64_t j) { return comes_before(vector.load(i), vector.load(j)); });
  if (gives_order) return order;
  Value result = allocate(vector.element(), {n}, site);
  for (std::int64_t i = 0; i < n; ++i) vector.load(positions[i]).store(result.address(i));
  return result;
}

}  // namespace weft::interp
