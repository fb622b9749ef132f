// Maps every scalar type to unsigned keys that sort as its values do, and back.

#include "runtime/sort.hpp"

#include <atomic>
#include <bit>
#include <limits>
#include <type_traits>

#include "runtime/radix_sort.hpp"
#include "support/scalar.hpp"

namespace weft::runtime {
namespace {

/// Signed and unsigned integers as wide as BitsType.
template <class BitsType>
struct IntegerKeys {
  using Bits = BitsType;

  explicit IntegerKeys(ScalarType type) : flip(is_signed(type) ? Bits{1} << (8 * sizeof(Bits) - 1) : 0) {}

  Bits key(Bits value) const { return value ^ flip; }
  Bits value(Bits key) const { return key ^ flip; }

  Bits flip;
};

/// Both zeros share one key, and so do all NaNs.
template <class Float, class BitsType>
struct FloatKeys {
  using Bits = BitsType;
  using Signed = std::make_signed_t<Bits>;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  static constexpr Bits kZeroKey = kSign;
  static constexpr Bits kNanKey = kSign + std::bit_cast<Bits>(std::numeric_limits<Float>::infinity()) + 1;

  static Bits key(Bits value) {
    const Bits magnitude = value & ~kSign;
    const Bits ordered = kZeroKey + negate_if(value, magnitude);
    return static_cast<Signed>(magnitude) >= static_cast<Signed>(kNanKey - kSign) ? kNanKey : ordered;
  }
  static Bits value(Bits key) { return negate_if(~key, key - kZeroKey) | (~key & kSign); }

  /// Negates `number` if `sign` has its top bit set.
  static Bits negate_if(Bits sign, Bits number) {
    const auto mask = static_cast<Bits>(static_cast<Signed>(sign) >> (8 * sizeof(Bits) - 1));
    return (number ^ mask) - mask;
  }

  /// Puts the zeros and NaNs of `in` where `sorted` has stand-ins for them.
  static void restore(const Bits* in, Bits* sorted, std::int64_t count) {
    const auto first_with = [&](Bits wanted) {
      return std::partition_point(sorted, sorted + count, [=](Bits value) { return key(value) < wanted; });
    };
    Bits* zeros = first_with(kZeroKey);
    Bits* nans = first_with(kNanKey);
    for (std::int64_t i = 0; i < count; ++i) {
      if (key(in[i]) == kZeroKey) *zeros++ = in[i];
      if (key(in[i]) == kNanKey) *nans++ = in[i];
    }
  }
};

template <class Sort>
bool with_keys(ScalarType type, const Sort& sort) {
  if (type == ScalarType::F32) return sort(FloatKeys<float, std::uint32_t>{});
  if (type == ScalarType::F64) return sort(FloatKeys<double, std::uint64_t>{});
  switch (byte_size(type)) {
    case 1: return sort(IntegerKeys<std::uint8_t>(type));
    case 2: return sort(IntegerKeys<std::uint16_t>(type));
    case 4: return sort(IntegerKeys<std::uint32_t>(type));
    default: return sort(IntegerKeys<std::uint64_t>(type));
  }
}

template <class Keys, class Bits>
bool counting_sort(Keys keys, const Bits* in, Bits* out, std::int64_t count, const Threads& threads) {
  constexpr std::int64_t kKeys = std::int64_t{1} << (8 * sizeof(Bits));
  const Parts parts(count, threads);
  const Scratch<std::int64_t> tallies(parts.size() * kKeys);
  if (!tallies) return false;
  parts.for_each([&](int part, std::int64_t begin, std::int64_t end) {
    std::int64_t* const tally = tallies.data() + part * kKeys;
    std::fill_n(tally, kKeys, 0);
    for (std::int64_t i = begin; i < end; ++i) ++tally[keys.key(in[i])];
  });
  for (std::int64_t key = 0; key < kKeys; ++key) {
    for (int part = 0; part < parts.size(); ++part) {
      out = std::fill_n(out, tallies.data()[part * kKeys + key], keys.value(static_cast<Bits>(key)));
    }
  }
  return true;
}

/// `items` may be `out`.
template <class Keys, class Bits, class Item>
bool sort_keys(Keys keys, const Bits* in, Item* items, Bits* out, std::int64_t count, const Threads& threads) {
  std::atomic<bool> loses_bits = false;
  Parts(count, threads).for_each([=, &loses_bits](int, std::int64_t begin, std::int64_t end) {
    const Keys own = keys;
    Bits lost = 0;
    for (std::int64_t i = begin; i < end; ++i) {
      const Bits value = in[i];
      items[i] = own.key(value);
      lost |= own.value(own.key(value)) ^ value;
    }
    if (lost != 0) loses_bits = true;
  });
  const auto deliver = [keys, out](const Item* sorted, std::int64_t place, std::int64_t length) {
    std::transform(sorted, sorted + length, out + place,
                   [keys](Item key) { return keys.value(static_cast<Bits>(key)); });
  };
  if (!radix_sort<Item>(items, count, threads, deliver)) return false;
  if constexpr (requires { &Keys::restore; }) {
    if (loses_bits) Keys::restore(in, out, count);
  }
  return true;
}

template <class Word, class Keys, class Bits>
bool sort_positions(Keys keys, const Bits* in, std::int64_t* out, std::int64_t count, const Threads& threads) {
  using Item = Placed<Word>;
  const Scratch<Item> scratch(count);
  if (!scratch) return false;
  Item* const items = scratch.data();
  Parts(count, threads).for_each([=](int, std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) items[i] = {keys.key(in[i]), static_cast<Word>(i)};
  });
  return radix_sort<Item>(items, count, threads, [out](const Item* sorted, std::int64_t place, std::int64_t length) {
    for (std::int64_t i = 0; i < length; ++i) out[place + i] = static_cast<std::int64_t>(sorted[i].position);
  });
}

}  // namespace

bool sort_values(ScalarType type, const void* in, void* out, std::int64_t count, const Threads& threads) {
  return with_keys(type, [&](auto keys) {
    using Bits = typename decltype(keys)::Bits;
    const auto* const values = static_cast<const Bits*>(in);
    auto* const sorted = static_cast<Bits*>(out);
    if constexpr (sizeof(Bits) >= sizeof(std::uint32_t)) {
      return sort_keys(keys, values, sorted, sorted, count, threads);
    } else {
      if (count > std::numeric_limits<Bits>::max()) return counting_sort(keys, values, sorted, count, threads);
      const Scratch<std::uint32_t> widened(count);
      return widened && sort_keys(keys, values, widened.data(), sorted, count, threads);
    }
  });
}

bool sort_order(ScalarType type, const void* in, std::int64_t* out, std::int64_t count, const Threads& threads) {
  return with_keys(type, [&](auto keys) {
    using Bits = typename decltype(keys)::Bits;
    const auto* const values = static_cast<const Bits*>(in);
    if constexpr (sizeof(Bits) <= sizeof(std::uint32_t)) {
      if (count <= std::numeric_limits<std::uint32_t>::max()) {
        return sort_positions<std::uint32_t>(keys, values, out, count, threads);
      }
    }
    return sort_positions<std::uint64_t>(keys, values, out, count, threads);
  });
}

}  // namespace weft::runtime
