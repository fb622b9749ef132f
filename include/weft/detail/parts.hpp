#pragma once

// Reading and writing the parts of tuples and records.

#include <cstring>
#include <weft/detail/types.hpp>

namespace weft::detail {

/// Such a field is used through an aligned copy. An array is not, since it is borrowed where it lies.
template <class Field>
concept Copied = std::is_trivially_copyable_v<Field> && kCanBeElement<Field>;

template <class Field>
decltype(auto) field_at(Place<Field> place) {
  if constexpr (Copied<Field>) {
    std::remove_const_t<Field> copy{};
    std::memcpy(static_cast<void*>(&copy), place.address, sizeof copy);
    return copy;
  } else {
    return *static_cast<const Field*>(place.address);
  }
}

/// Calls `action` with all the fields of a `T` or of its placeholder, to read.
template <Record T, class Whole, class Action>
auto with_fields(const Whole& whole, const Action& action) {
  return std::apply([&](auto... places) { return action(detail::field_at(places)...); }, InfoOf<T>::kPlaces(whole));
}

/// Calls `action` with all the parts of a tuple or record, to read.
template <class T, class Action>
auto with_parts(const T& composite, Action action) {
  if constexpr (kIsTuple<T>) {
    return std::apply(action, composite);
  } else {
    return detail::with_fields<T>(composite, action);
  }
}

/// Calls `action` on each part of a tuple or record in turn, which it may change.
template <class T, class Action>
void change_parts(T& composite, const Action& action) {
  if constexpr (kIsTuple<T>) {
    std::apply([&](auto&... parts) { (action(parts), ...); }, composite);
  } else {
    const auto change = [&]<class Field>(Place<Field> place) {
      void* const address = const_cast<void*>(place.address);
      if constexpr (Copied<Field>) {
        Field copy = detail::field_at(place);
        action(copy);
        std::memcpy(address, &copy, sizeof copy);
      } else {
        action(*static_cast<Field*>(address));
      }
    };
    std::apply([&](auto... places) { (change(places), ...); }, InfoOf<T>::kPlaces(composite));
  }
}

/// Calls `action` on each scalar of an array element, from left to right. It may change them unless `T` is const.
template <class T, class Action>
void for_each_scalar(T& element, const Action& action) {
  if constexpr (Scalar<std::remove_const_t<T>>) {
    action(element);
  } else if constexpr (std::is_const_v<T>) {
    detail::with_parts(element, [&](const auto&... parts) { (detail::for_each_scalar(parts, action), ...); });
  } else {
    detail::change_parts(element, [&](auto& part) { detail::for_each_scalar(part, action); });
  }
}

}  // namespace weft::detail
