#pragma once

#include <array>
#include <bit>
#include <memory>

#include "runtime/datum.hpp"
#include "runtime/plan.hpp"

namespace weft::runtime {

/// A list that needs no heap while it is short, since a warm call has under a microsecond.
template <class T, std::size_t kShort>
class ShortList {
 public:
  explicit ShortList(std::size_t size)
      : items_(size <= kShort ? reinterpret_cast<T*>(bytes_.data()) : std::allocator<T>().allocate(size)), size_(size) {
    std::uninitialized_value_construct_n(items_, size_);
  }
  ShortList(const ShortList&) = delete;
  ShortList& operator=(const ShortList&) = delete;
  ~ShortList() {
    std::destroy_n(items_, size_);
    if (size_ > kShort) std::allocator<T>().deallocate(items_, size_);
  }

  T* data() { return items_; }
  T& operator[](std::size_t position) { return items_[position]; }

 private:
  alignas(T) std::array<std::byte, kShort * sizeof(T)> bytes_;
  T* items_;
  std::size_t size_;
};

/// The registers of one call of a plan's function.
class Frame {
 public:
  struct Slot {
    std::uint64_t bits = 0;
    StorageRef storage;
  };

  explicit Frame(const PlanFunction& function) : slots_(function.registers) {
    std::size_t position = function.registers - function.constants.size();
    for (const std::uint64_t bits : function.constants) slots_[position++].bits = bits;
  }

  /// Fills in the parameters of the entry point. `storage_of` gives the storage for an array.
  template <class StorageOf>
  void pass(std::span<const Datum> arguments, const StorageOf& storage_of) {
    Slot* param = slots_.data();
    for (const Datum& argument : arguments) {
      *param++ = {argument.scalar.bits, argument.rank > 0 ? storage_of(argument) : StorageRef()};
      if (argument.rank == 0) continue;
      param++->bits = argument.offset;
      for (const std::int64_t size : argument.shape()) param++->bits = size;
    }
  }

  Slot& operator[](Register position) { return slots_[position]; }
  std::int64_t integer(Register position) { return static_cast<std::int64_t>(slots_[position].bits); }
  double real(Register position) { return std::bit_cast<double>(slots_[position].bits); }
  std::size_t bytes(Register count, ScalarType type) { return integer(count) * byte_size(type); }
  std::byte* address(Register storage, Register index, ScalarType type) {
    return slots_[storage].storage->data + bytes(index, type);
  }

 private:
  ShortList<Slot, 160> slots_;
};

}  // namespace weft::runtime
