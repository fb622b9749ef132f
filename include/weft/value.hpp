#pragma once

// Placeholders: what a function works on while weft::jit traces it.

#include <weft/detail/operators.hpp>

namespace weft {

/// A scalar. It converts from and to the other scalar types as C++'s own do.
template <detail::Scalar T>
class Val<T> : public detail::Operators<Val<T>> {
 public:
  using value_type = T;

  Val() : Val(T{}) {}

  template <detail::Scalar From>
  Val(From constant) : handle_(detail::constant_handle(static_cast<T>(constant))) {}

  template <detail::Scalar From>
  Val(const Val<From>& other, detail::Position here = WEFT_DETAIL_HERE) requires(!std::is_same_v<From, T>)
      : handle_(detail::with_elements<T>(other, here)) {}

  Val(const Val&) = default;
  Val& operator=(const Val&) & = default;
  Val& operator++() & { return *this += 1; }
  Val& operator--() & { return *this -= 1; }
  Val operator++(int) & { return std::exchange(*this, *this + 1); }
  Val operator--(int) & { return std::exchange(*this, *this - 1); }

  // On an element of a weft::Mutable, these store.
  Val operator=(const Val& value) && {
    detail::store(*this, value);
    return *this = value;
  }
  Val operator++() && { return std::move(*this) = *this + 1; }
  Val operator--() && { return std::move(*this) = *this - 1; }
  Val operator++(int) && { return std::exchange(*this, ++Val(*this)); }
  Val operator--(int) && { return std::exchange(*this, --Val(*this)); }

 private:
  friend detail::Access;
  explicit Val(detail::Handle handle) : handle_(handle) {}

  detail::Handle handle_;
};

namespace detail {

template <class T, class Fields = Parts<T>>
class RecordPlaceholders;

template <class T, class... Fields>
class RecordPlaceholders<T, std::tuple<Fields...>> : public InfoOf<T>::Placeholders {
 public:
  /// Numbers are zero, and arrays have no value.
  RecordPlaceholders() = default;
  RecordPlaceholders(const Staged<Fields>&... fields) : InfoOf<T>::Placeholders{fields...} {}
  RecordPlaceholders(const T& constant)
      : InfoOf<T>::Placeholders(with_parts(constant, [](const auto&... fields) {
          return typename InfoOf<T>::Placeholders{Staged<Fields>(fields)...};
        })) {}
};

}  // namespace detail

/// A struct declared with WEFT_RECORD. It has the struct's fields, each as a placeholder, and is made from values for
/// all of them, in the order of the declaration, or from a host struct.
template <detail::Record T>
class Val<T> : public detail::RecordPlaceholders<T>, public detail::Operators<Val<T>> {
 public:
  using value_type = T;
  using detail::RecordPlaceholders<T>::RecordPlaceholders;

  Val() = default;
  Val(const Val&) = default;
  Val& operator=(const Val&) & = default;
  /// On an element of a weft::Mutable, this stores.
  Val operator=(const Val& value) && {
    detail::store(*this, value);
    return *this = value;
  }
};

template <class T>
class Val {
  static_assert(detail::kNever<T>,
                "weft::Val holds a scalar, or a struct declared with WEFT_RECORD before this point. For a tuple, use a "
                "std::tuple of weft::Val.");
};

template <detail::Scalar T>
Val(T) -> Val<T>;

namespace detail {

template <class T>
concept IntegerOperand = Operand<T> && std::is_integral_v<Plain<T>>;
template <class T>
concept HoldsTuple = Operand<T> && kIsTuple<Plain<T>>;

/// An integer for an index or a bound, or `{}` for none. Of a weft::Var, it keeps the present value.
struct Integer {
  Integer() = default;
  template <IntegerOperand T>
  Integer(const T& index, Position here = WEFT_DETAIL_HERE)
      : handle(detail::handle_of<Staged<T>>(index, here)), position(here) {}

  Handle handle{.kind = Handle::Kind::Omitted};
  Position position;
};

template <class A, class B>
concept SameScalar = Scalar<A> && Scalar<B> && kType<A>
.scalar == kType<B>.scalar;
template <class A, class B>
concept SameElement = std::is_same_v<Plain<A>, Plain<B>> || SameScalar<A, B>;

struct Slice {
  Handle low;
  Handle high;
  Handle step;
  Position position;
};

template <class T>
Handle subscript_handle(const T& subscript, Position position) {
  if constexpr (std::is_same_v<T, Slice>) {
    return stage({Operation::Slice, position}, {subscript.low, subscript.high, subscript.step});
  } else {
    return detail::handle_of(subscript, position);
  }
}

/// How many axes a subscript or a shape covers.
template <class T>
inline constexpr int kAxes = 1;
template <HoldsTuple T>
inline constexpr int kAxes<T> = std::tuple_size_v<Plain<T>>;

template <class A, class... Subscripts>
auto subscript(Position position, const A& array, const Subscripts&... subscripts) {
  static_assert((kAxes<Subscripts> + ...) <= kRankOf<A>, "There are more indices than the array has axes.");
  constexpr int kRank = kRankOf<A> - ((std::is_same_v<Subscripts, Slice> ? 0 : kAxes<Subscripts>)+...);
  return emit<WithRank<ElementOf<A>, kRank>>({Operation::Index, position}, array,
                                             detail::subscript_handle(subscripts, position)...);
}

}  // namespace detail

/// The subscript `low:high:step`. `{}` or nothing leaves a part out, so `slice()` is a whole axis.
inline detail::Slice slice(detail::Integer low = {}, detail::Integer high = {}, detail::Integer step = {},
                           detail::Position here = WEFT_DETAIL_HERE) {
  return {low.handle, high.handle, step.handle, here};
}

/// A rectangular, immutable array of scalars, tuples or records.
template <class T, int Rank>
class Array : public detail::Operators<Array<T, Rank>> {
  static_assert(Rank > 0, "An array has at least one axis. For a single value, use weft::Val.");

 public:
  using value_type = T;
  static constexpr int rank = Rank;

  /// Has no value until one is assigned.
  Array() = default;
  Array(const Array&) = default;
  Array& operator=(const Array&) & = default;
  /// Throws, since `matrix(i) = row` would change nothing.
  void operator=(const Array& value) && { detail::store(*this, value); }

  /// Between two spellings of one element type, such as `long` and `long long`.
  template <class Alias>
  Array(const Array<Alias, Rank>& other) requires detail::SameElement<Alias, T>
      : handle_(detail::Access::handle(other)) {}

  Val<std::int64_t> size(int axis, detail::Position here = WEFT_DETAIL_HERE) const {
    return detail::emit<std::int64_t>({.operation = detail::Operation::Size, .position = here, .option = axis}, *this);
  }

  /// The number of elements, over all axes.
  Val<std::int64_t> size(detail::Position here = WEFT_DETAIL_HERE) const {
    Val<std::int64_t> count = size(0, here);
    for (int axis = 1; axis < Rank; ++axis) count = detail::binary<ScalarOp::Mul>(here, count, size(axis, here));
    return count;
  }

  /// Each subscript is an integer, a tuple of them or a weft::slice. Fewer than the rank give a row. All are checked.
  template <class A, WEFT_DETAIL_MORE_TYPES>
  auto operator()(const A& a, WEFT_DETAIL_MORE_PARAMETERS, detail::Position here = WEFT_DETAIL_HERE) const {
    return detail::with_given([&](const auto&... given) { return detail::subscript(here, *this, given...); }, a,
                              WEFT_DETAIL_MORE);
  }

  auto operator[](detail::Integer index) const { return detail::subscript(index.position, *this, index.handle); }
  auto operator[](const detail::Slice& slice) const { return detail::subscript(slice.position, *this, slice); }

 private:
  friend detail::Access;
  explicit Array(detail::Handle handle) : handle_(handle) {}

  detail::Handle handle_;
};

/// A shape, for generate, reshape, replicate and borrow. Sizes may be placeholders, except for borrow.
template <class... Sizes>
auto extents(const Sizes&... sizes) {
  static_assert((std::is_integral_v<detail::Plain<Sizes>> && ...), "Sizes must be integers.");
  return std::tuple<Sizes...>(sizes...);
}

}  // namespace weft
