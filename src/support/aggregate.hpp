#pragma once

#include <tuple>
#include <type_traits>

namespace weft {
namespace aggregate {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, class... Fields>
constexpr std::size_t count_fields() {
  if constexpr (requires { T{Fields{}..., AnyField{}}; }) {
    return count_fields<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

}  // namespace aggregate

/// References to the fields of a plain struct, in order. None of them may be a C array or a std::optional.
template <class T>
auto fields_of(T& value) {
  constexpr std::size_t kCount = aggregate::count_fields<std::remove_const_t<T>>();
  static_assert(kCount >= 1 && kCount <= 14, "Add a line below.");
#define WEFT_FIELDS(count, ...)    \
  if constexpr (kCount == count) { \
    auto& [__VA_ARGS__] = value;   \
    return std::tie(__VA_ARGS__);  \
  }
  WEFT_FIELDS(1, a)
  WEFT_FIELDS(2, a, b)
  WEFT_FIELDS(3, a, b, c)
  WEFT_FIELDS(4, a, b, c, d)
  WEFT_FIELDS(5, a, b, c, d, e)
  WEFT_FIELDS(6, a, b, c, d, e, f)
  WEFT_FIELDS(7, a, b, c, d, e, f, g)
  WEFT_FIELDS(8, a, b, c, d, e, f, g, h)
  WEFT_FIELDS(9, a, b, c, d, e, f, g, h, i)
  WEFT_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  WEFT_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  WEFT_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  WEFT_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  WEFT_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
#undef WEFT_FIELDS
}

}  // namespace weft
