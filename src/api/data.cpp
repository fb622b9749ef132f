#include "api/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "api/position.hpp"
#include "runtime/transfers.hpp"

namespace weft::api {
namespace {

static_assert(detail::kMaxRank == runtime::kMaxRank);

runtime::StorageRef allocate_or_fail(std::size_t bytes, detail::Position position) {
  runtime::StorageRef storage = runtime::try_allocate(bytes);
  if (!storage) fail_at(site_of(position), fmt::format("out of memory: cannot allocate {} bytes", bytes));
  return storage;
}

void borrow_into(runtime::Datum& datum, const void* data) {
  // An empty std::vector has no address, but kernels rely on one.
  alignas(64) static constexpr std::array<std::byte, 64> kNothing{};
  datum.storage = runtime::borrow(data == nullptr ? kNothing.data() : data, datum.count() * byte_size(datum.element()));
}

}  // namespace

void take(detail::Slot& slot, ScalarType element, int rank, runtime::Datum& datum) {
  if (rank == 0) {
    datum.scalar = Scalar::load(element, &slot.scalar);
    return;
  }
  datum.scalar.type = element;
  datum.rank = rank;
  for (int axis = 0; axis < rank; ++axis) datum.sizes[axis] = slot.sizes[axis];
  if (slot.block.storage == nullptr) return borrow_into(datum, slot.block.data);
  datum.storage = runtime::StorageRef(static_cast<runtime::Storage*>(std::exchange(slot.block.storage, nullptr)));
  datum.offset = (static_cast<const std::byte*>(slot.block.data) - datum.storage->data) / byte_size(element);
}

void give(runtime::Datum& datum, detail::Slot& slot) {
  if (datum.rank == 0) return datum.scalar.store(&slot.scalar);
  for (int axis = 0; axis < datum.rank; ++axis) slot.sizes[axis] = datum.sizes[axis];
  slot.block.data = datum.data();
  if (runtime::is_tracked(*datum.storage)) slot.block.unfetched = datum.count() * byte_size(datum.element());
  slot.block.storage = datum.storage.release();
}

void borrow_array(const void* data, ScalarType element, std::span<const std::int64_t> shape, runtime::Datum& datum) {
  datum.scalar.type = element;
  datum.rank = static_cast<int>(shape.size());
  std::copy(shape.begin(), shape.end(), datum.sizes.begin());
  borrow_into(datum, data);
}

void make_owned(runtime::Datum& datum, detail::Position position) {
  if (datum.rank == 0 || !datum.storage->borrowed) return;
  const std::size_t bytes = datum.count() * byte_size(datum.element());
  runtime::StorageRef copy = allocate_or_fail(bytes, position);
  std::memcpy(copy->data, datum.data(), bytes);
  datum.storage = std::move(copy);
  datum.offset = 0;
}

}  // namespace weft::api

namespace weft::detail {

void fail_out_of_range(Position position, const char* what, std::int64_t value, const char* limit_name,
                       std::int64_t limit) {
  fail_at(api::site_of(position), fmt::format("{} {} is out of bounds for {} {}", what, value, limit_name, limit));
}

void fail_moved_from(const char* what) { fail_at(nullptr, fmt::format("{} is used after it was moved from", what)); }

void retain(void* storage) noexcept {
  static_cast<runtime::Storage*>(storage)->references.fetch_add(1, std::memory_order_relaxed);
}

void release(void* storage) noexcept { const runtime::StorageRef last_use(static_cast<runtime::Storage*>(storage)); }

void fetch(void* storage, const void* data, std::size_t bytes) {
  runtime::Storage& whole = *static_cast<runtime::Storage*>(storage);
  runtime::fetch(whole, static_cast<const std::byte*>(data) - whole.data, bytes);
}

Block allocate(std::size_t bytes, Position position) {
  runtime::StorageRef storage = api::allocate_or_fail(bytes, position);
  Block block;
  block.data = storage->data;
  block.storage = storage.release();
  return block;
}

void check_borrow(const void* data, std::size_t element_bytes, std::int64_t available, const std::int64_t* sizes,
                  int rank, Position position) {
  const std::span shape(sizes, rank);
  const auto refuse = [&](std::string_view cause) {
    fail_at(api::site_of(position), fmt::format("cannot borrow in the shape ({}): {}", fmt::join(shape, ", "), cause));
  };
  const std::int64_t least = *std::min_element(shape.begin(), shape.end());
  if (least < 0) refuse(fmt::format("the size {} is negative", least));
  std::int64_t count = least == 0 ? 0 : 1;
  std::int64_t bytes = 0;
  for (const std::int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count) || __builtin_mul_overflow(count, element_bytes, &bytes)) {
      refuse("no memory is that large");
    }
  }
  if (available != kUnknownCount && available != count) {
    refuse(fmt::format("it has {} elements, but the data has {}", count, available));
  }
  if (data == nullptr && count > 0) refuse("the pointer is null");
}

}  // namespace weft::detail
