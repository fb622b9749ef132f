#pragma once

#include <cstring>
#include <weft/buffer.hpp>

namespace weft::detail {

/// Moves host values into and out of slots. Each function advances `slot` past those it has used.
struct Marshal {
  /// Borrows host arrays.
  template <class T>
  static void pack(const T& value, Slot*& slot) {
    if constexpr (Scalar<T>) {
      std::memcpy(&slot++->scalar, &value, sizeof value);
    } else if constexpr (Composite<T>) {
      with_parts(value, [&](const auto&... parts) { (pack(parts, slot), ...); });
    } else {
      pack(View<ItemOf<T>>(std::data(value), {static_cast<std::int64_t>(std::size(value))}), slot);
    }
  }

  template <class T, int Rank>
  static void pack(const View<T, Rank>& view, Slot*& slot) {
    slot->block.data = view.data();
    std::memcpy(slot++->sizes.data(), view.extents().data(), sizeof view.extents());
  }

  template <class T, int Rank>
  static void pack(const Buffer<T, Rank>& buffer, Slot*& slot) {
    for (const Block& column : buffer.columns_) {
      slot->block = column;
      std::memcpy(slot++->sizes.data(), buffer.extents().data(), sizeof buffer.extents());
    }
  }

  /// The one copy, since its elements are bits.
  template <class Allocator>
  static void pack(const std::vector<bool, Allocator>& bits, Slot*& slot) {
    pack(Buffer<bool>(bits, Position{}), slot);
  }

  template <class T>
  static void unpack(Slot*& slot, T& value) {
    if constexpr (Scalar<T>) {
      std::memcpy(&value, &slot++->scalar, sizeof value);
    } else {
      static_assert(Composite<T>, "In a record that is a result, an array field must be a weft::Buffer.");
      change_parts(value, [&](auto& part) { unpack(slot, part); });
    }
  }

  template <class T, int Rank>
  static void unpack(Slot*& slot, Buffer<T, Rank>& buffer) {
    for (Block& column : buffer.columns_) {
      std::memcpy(buffer.sizes_.data(), slot->sizes.data(), sizeof buffer.sizes_);
      column = std::move(slot++->block);
    }
  }
};

/// The slots for one value of type `T`.
template <class T>
class Slots {
 public:
  Slot* data() { return slots_.data(); }

  template <class... Values>
  Slot* pack(const Values&... values) {
    [[maybe_unused]] Slot* next = data();
    (Marshal::pack(values, next), ...);
    return data();
  }

  T unpack() {
    T value{};
    Slot* next = data();
    Marshal::unpack(next, value);
    return value;
  }

 private:
  std::array<Slot, kType<T>.slot_count()> slots_;
};

}  // namespace weft::detail
