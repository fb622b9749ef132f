#pragma once

// Variables, and the branches and loops that give no value. docs/kernels.md describes them.

#include <weft/control.hpp>
#include <weft/math.hpp>

namespace weft {

template <class T>
class Var;

namespace detail {

template <class T>
inline constexpr bool kIsPlaceholder<Var<T>> = true;
template <class T, bool Layout>
struct PlainOf<Var<T>, Layout> : PlainOf<T, Layout> {};

/// A function that gives nothing, as one that gives a value.
template <class F>
auto as_statement(F& function) {
  return [&](const auto&... arguments) {
    function(arguments...);
    return false;
  };
}

}  // namespace detail

/// A scalar, tuple or record that the bodies of branches and loops may assign. A copy is another variable.
template <class T>
class Var : public detail::Operators<Var<T>> {
  static_assert(detail::kCanBeElement<T>, "A weft::Var holds a scalar, a tuple of them or a record, and no array.");

 public:
  using value_type = T;

  Var(detail::Position here = WEFT_DETAIL_HERE) : Var(T{}, here) {}
  template <detail::Operand From>
  Var(const From& first, detail::Position here = WEFT_DETAIL_HERE)
      : handle_(detail::stage({.operation = detail::Operation::Declare, .position = here, .result = &detail::kType<T>},
                              {detail::handle_of(first, here)})) {}
  Var(const Var& other) : Var(other.value(), detail::Position{}) {}

  Var& operator=(const Var& other) { return *this = other.value(); }
  template <detail::Operand From>
  Var& operator=(const From& next) {
    detail::stage({.operation = detail::Operation::Assign, .result = &detail::kType<T>},
                  {handle_, detail::handle_of(next, {})});
    return *this;
  }

  /// What it holds now. Operations take a Var as it is; this is for the fields of a record.
  // NOLINTNEXTLINE(readability-const-return-type): so that assigning to it does not compile
  const detail::Staged<T> value() const { return detail::emit<T>({detail::Operation::Convert}, *this); }
  template <class To>
  operator Val<To>() const {
    return value();
  }

  Var& operator++() { return *this += 1; }
  Var& operator--() { return *this -= 1; }
  detail::Staged<T> operator++(int) { return replace(*this + 1); }
  detail::Staged<T> operator--(int) { return replace(*this - 1); }

 private:
  friend detail::Access;

  template <class From>
  detail::Staged<T> replace(const From& next) {
    detail::Staged<T> old = value();
    *this = next;
    return old;
  }

  detail::Handle handle_;
};

template <detail::Operand From>
Var(From) -> Var<detail::Plain<From>>;

/// `if (condition) then(); else otherwise();`
template <detail::Operand Condition, class Then, class Otherwise>
requires std::is_invocable_v<Otherwise&>
void when(const Condition& condition, Then then, Otherwise otherwise, detail::Position here = WEFT_DETAIL_HERE) {
  weft::if_else(condition, detail::as_statement(then), detail::as_statement(otherwise), here);
}

template <detail::Operand Condition, class Then>
void when(const Condition& condition, Then then, detail::Position here = WEFT_DETAIL_HERE) {
  const auto nothing = [] {};
  weft::when(condition, then, nothing, here);
}

/// `for (i = 0; i < end; ++i) body(i);`
template <detail::IntegerOperand End, class Body>
void for_range(const End& end, Body body, detail::Position here = WEFT_DETAIL_HERE) {
  const auto trip = [&](Val<std::int64_t> i, Val<bool> /*nothing*/) { return detail::as_statement(body)(i); };
  weft::for_loop(end, false, trip, here);
}

/// `for (i = begin; i < end; i += step) body(i);` The step must be positive.
template <detail::IntegerOperand Begin, detail::IntegerOperand End, detail::IntegerOperand Step, class Body>
void for_range(const Begin& begin, const End& end, const Step& step, Body body,
               detail::Position here = WEFT_DETAIL_HERE) {
  using Index = Val<std::int64_t>;
  const Index first = begin;
  const Index last = end;
  const Index stride = step;
  weft::assert_that(stride > 0, "the step of weft::for_range must be positive", false, here);
  // The span may need all 64 bits. A loop of more trips than an Index can count never gets to its last.
  using Span = Val<std::uint64_t>;
  const Span later_trips = Span(last - first - 1) / Span(stride);
  const Index trips = Index(weft::min(later_trips, Span(INT64_MAX - 1))) + 1;
  const auto trip = [&](Index k) { body(first + k * stride); };
  weft::for_range(Index(last > first) * trips, trip, here);
}

template <detail::IntegerOperand Begin, detail::IntegerOperand End, class Body>
void for_range(const Begin& begin, const End& end, Body body, detail::Position here = WEFT_DETAIL_HERE) {
  weft::for_range(begin, end, 1, body, here);
}

/// `while (condition()) body();`
template <class Condition, class Body>
void while_true(Condition condition, Body body, detail::Position here = WEFT_DETAIL_HERE) {
  static_assert(std::is_invocable_v<Condition&>,
                "The condition of weft::while_true is a function, since it is asked again: [&] { return i < n; }.");
  const auto test = [&](Val<bool> /*nothing*/) { return condition(); };
  const auto trip = [&](Val<bool> /*nothing*/) { return detail::as_statement(body)(); };
  weft::while_loop(false, test, trip, here);
}

}  // namespace weft
