#pragma once

#include <string_view>
#include <weft/detail/staging.hpp>

namespace weft::detail {

/// An operand and the place where it is used. An operator takes no default argument, but a conversion can.
template <class T>
struct Located {
  Located(const T& operand, Position here = WEFT_DETAIL_HERE) : value(operand), position(here) {}

  const T& value;
  Position position;
};

template <class T>
constexpr std::string_view spelling() {
  return __PRETTY_FUNCTION__;
}

/// Of two operands of different types, exactly one is Located, on whichever side it stands. Otherwise `a == b` would be
/// ambiguous with C++20's reversed `b == a`.
template <class Other, class Self>
concept YieldsTo = Operand<Other> &&(!kIsPlaceholder<Other> || spelling<Other>() < spelling<Self>());

template <class A, class B>
concept TupleOperands = Traced<A, B> && !kIsPlaceholder<A> && !kIsPlaceholder<B>;

template <ScalarOp Op, class A, class B>
auto swapped(Position position, const A& a, const B& b) {
  return detail::binary<Op>(position, b, a);
}

template <ScalarOp Op, class A, class B>
auto logical(Position position, const A& a, const B& b) {
  return detail::binary<Op>(position, detail::cast_scalars<bool>(position, a), detail::cast_scalars<bool>(position, b));
}

#define WEFT_DETAIL_BINARY(symbol, how, op)                         \
  friend auto operator symbol(Located<Self> a, Located<Self> b) {   \
    return detail::how<ScalarOp::op>(a.position, a.value, b.value); \
  }                                                                 \
  template <YieldsTo<Self> Other>                                   \
  friend auto operator symbol(Located<Self> a, const Other& b) {    \
    return detail::how<ScalarOp::op>(a.position, a.value, b);       \
  }                                                                 \
  template <YieldsTo<Self> Other>                                   \
  friend auto operator symbol(const Other& a, Located<Self> b) {    \
    return detail::how<ScalarOp::op>(b.position, a, b.value);       \
  }

#define WEFT_DETAIL_ARITHMETIC(symbol, op)                                 \
  WEFT_DETAIL_BINARY(symbol, binary, op)                                   \
  template <Operand Other>                                                 \
  friend Self& operator symbol##=(Target a, const Other& b) {              \
    return a.assign(detail::binary<ScalarOp::op>(a.position, a.value, b)); \
  }

// One operand must match exactly, or the built-in operator would fit as well, through `operator bool`.
#define WEFT_DETAIL_LOGICAL(symbol, op)                           \
  friend auto operator symbol(const Self& a, Located<Self> b) {   \
    return detail::logical<ScalarOp::op>(b.position, a, b.value); \
  }                                                               \
  template <YieldsTo<Self> Other>                                 \
  friend auto operator symbol(const Self& a, const Other& b) {    \
    return detail::logical<ScalarOp::op>({}, a, b);               \
  }                                                               \
  template <YieldsTo<Self> Other>                                 \
  friend auto operator symbol(const Other& a, const Self& b) {    \
    return detail::logical<ScalarOp::op>({}, a, b);               \
  }

/// The operators of Val and Array.
template <class Self>
class Operators {
  /// The left side of a compound assignment.
  struct Target {
    Target(Self& operand, Position here = WEFT_DETAIL_HERE) : value(operand), position(here) {}

    template <class T>
    Self& assign(const T& result) {
      static_assert(kRankOf<T> == kRankOf<Self>, "An assignment cannot change the rank.");
      return value = emit<Self>({Operation::Convert, position}, result);
    }

    Self& value;
    Position position;
  };

  WEFT_DETAIL_ARITHMETIC(+, Add)
  WEFT_DETAIL_ARITHMETIC(-, Sub)
  WEFT_DETAIL_ARITHMETIC(*, Mul)
  WEFT_DETAIL_ARITHMETIC(/, Div)
  WEFT_DETAIL_ARITHMETIC(%, Rem)
  WEFT_DETAIL_ARITHMETIC(&, And)
  WEFT_DETAIL_ARITHMETIC(|, Or)
  WEFT_DETAIL_ARITHMETIC(^, Xor)
  WEFT_DETAIL_ARITHMETIC(<<, Shl)
  WEFT_DETAIL_ARITHMETIC(>>, Shr)
  WEFT_DETAIL_BINARY(==, binary, Eq)
  WEFT_DETAIL_BINARY(!=, binary, Ne)
  WEFT_DETAIL_BINARY(<, binary, Lt)
  WEFT_DETAIL_BINARY(<=, binary, Le)
  WEFT_DETAIL_BINARY(>, swapped, Lt)
  WEFT_DETAIL_BINARY(>=, swapped, Le)
  WEFT_DETAIL_LOGICAL(&&, And)
  WEFT_DETAIL_LOGICAL(||, Or)

  friend auto operator+(Located<Self> a) {
    return emit<Lifted<OpRule<ScalarOp::Add>, Self>>({Operation::Convert, a.position}, a.value);
  }
  friend auto operator-(Located<Self> a) { return detail::unary<ScalarOp::Neg>(a.position, a.value); }
  friend auto operator~(Located<Self> a) { return detail::unary<ScalarOp::Not>(a.position, a.value); }
  friend auto operator!(const Self& a) { return detail::logical<ScalarOp::Xor>({}, a, true); }

 public:
  explicit operator bool() const {
    static_assert(kNever<Self>,
                  "A placeholder has no value yet, so it cannot decide a C++ if, while or ?:. Use weft::select (both "
                  "sides are evaluated), weft::if_else (only one is) or weft::while_loop.");
    return false;
  }
};

#undef WEFT_DETAIL_ARITHMETIC
#undef WEFT_DETAIL_BINARY
#undef WEFT_DETAIL_LOGICAL

}  // namespace weft::detail

namespace weft {

// Arithmetic on tuples of placeholders. A std::tuple picks up no position, so errors name the enclosing operation.
#define WEFT_DETAIL_ON_TUPLES(symbol, op) \
  template <class A, class B>             \
  requires detail::TupleOperands<A, B>    \
  auto operator symbol(const A& a, const B& b) { return detail::binary<ScalarOp::op>({}, a, b); }

WEFT_DETAIL_ON_TUPLES(+, Add)
WEFT_DETAIL_ON_TUPLES(-, Sub)
WEFT_DETAIL_ON_TUPLES(*, Mul)
WEFT_DETAIL_ON_TUPLES(/, Div)
WEFT_DETAIL_ON_TUPLES(%, Rem)
WEFT_DETAIL_ON_TUPLES(&, And)
WEFT_DETAIL_ON_TUPLES(|, Or)
WEFT_DETAIL_ON_TUPLES(^, Xor)
WEFT_DETAIL_ON_TUPLES(<<, Shl)
WEFT_DETAIL_ON_TUPLES(>>, Shr)

#undef WEFT_DETAIL_ON_TUPLES

template <class... Ts>
requires detail::Traced<Ts...>
auto operator-(const std::tuple<Ts...>& a) { return detail::unary<ScalarOp::Neg>({}, a); }

}  // namespace weft
