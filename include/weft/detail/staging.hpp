#pragma once

// Between typed placeholders and the library's untyped handles.

#include <cstring>
#include <weft/detail/core.hpp>
#include <weft/detail/parts.hpp>
#include <weft/detail/promotion.hpp>

namespace weft::detail {

template <class T>
inline constexpr bool kIsOperand = kIsPlaceholder<T> || Scalar<T> || Record<T>;
template <class... Ts>
inline constexpr bool kIsOperand<std::tuple<Ts...>> = (kIsOperand<std::remove_cvref_t<Ts>> && ...);
template <class A, class B>
inline constexpr bool kIsOperand<std::pair<A, B>> = kIsOperand<std::tuple<A, B>>;

/// A placeholder, a host value without arrays, or a tuple of them.
template <class T>
concept Operand = kIsOperand<T>;

/// Keeps Weft's overloads away from calls that have only host values.
template <class... Ts>
concept Traced = (Operand<Ts> && ...) && (kHasPlaceholder<Ts> || ...);

/// The way to the private handle of a Val or Array.
struct Access {
  template <class Placeholder>
  static Handle handle(const Placeholder& placeholder) {
    return placeholder.handle_;
  }
  template <class Placeholder>
  static Placeholder make(Handle handle) {
    return Placeholder(handle);
  }
};

template <Scalar T>
Handle constant_handle(T value) {
  Handle handle{.kind = Handle::Kind::Constant, .type = scalar_type<T>()};
  std::memcpy(&handle.bits, &value, sizeof value);
  return handle;
}

inline Handle handle_of(Handle handle, Position /*position*/) { return handle; }

template <class T>
Handle handle_of(const T& value, Position position) {
  const auto group = [&](const auto&... parts) {
    return stage({.operation = Operation::Tuple, .position = position, .result = &kType<Plain<T>>},
                 {detail::handle_of(parts, position)...});
  };
  if constexpr (Scalar<T>) {
    return constant_handle(value);
  } else if constexpr (Composite<T>) {
    return with_parts(value, group);
  } else if constexpr (!kIsPlaceholder<T>) {
    static_assert(kNever<T>,
                  "This is not a value that an operation can take. Pass a host array to the jit function as an "
                  "argument, or copy it into the trace with weft::constant.");
  } else if constexpr (Record<Plain<T>> && std::is_same_v<T, Val<Plain<T>>>) {
    return detail::with_fields<Plain<T>>(value, group);
  } else {
    return Access::handle(value);
  }
}

template <class P>
Staged<P> wrap(Handle handle);

template <class Whole, class... Ps>
Whole wrap_parts([[maybe_unused]] Handle handle, std::type_identity<std::tuple<Ps...>> /*parts*/) {
  [[maybe_unused]] int next = 0;
  return Whole{wrap<Plain<Ps>>(stage({.operation = Operation::Part, .option = next++}, {handle}))...};
}

/// `handle` must have the plain type `P`.
template <class P>
Staged<P> wrap(Handle handle) {
  if constexpr (Composite<P>) {
    return wrap_parts<Staged<P>>(handle, std::type_identity<Parts<P>>{});
  } else {
    return Access::make<Staged<P>>(handle);
  }
}

/// Stages an operation whose result, once converted, has the type `Result`.
template <class Result, class... Operands>
Staged<Result> emit(Request request, const Operands&... operands) {
  request.result = &kType<Plain<Result>>;
  return wrap<Plain<Result>>(stage(request, {detail::handle_of(operands, request.position)...}));
}

/// `value` at its own rank, with elements of another type. A scalar is repeated for each part of a tuple or record.
template <class Element, class T>
Handle with_elements(const T& value, Position position) {
  return stage({.operation = Operation::Convert, .position = position, .result = &kType<WithRank<Element, kRankOf<T>>>},
               {detail::handle_of(value, position)});
}

/// In a work-group kernel, puts `value` where `element` was loaded from. Throws for any other `element`.
template <class Element, class T>
void store(const Element& element, const T& value) {
  stage({Operation::Store}, {detail::handle_of(element, {}), detail::handle_of(value, {})});
}

template <ScalarOp Op, class A, class B>
auto binary(Position position, const A& a, const B& b) {
  return emit<Lifted<OpRule<Op>, A, B>>({.operation = Operation::Apply, .position = position, .option = int(Op)}, a, b);
}

template <ScalarOp Op, class A>
auto unary(Position position, const A& a) {
  return emit<Lifted<OpRule<Op>, A>>({.operation = Operation::Apply, .position = position, .option = int(Op)}, a);
}

template <class To, class A>
auto cast_scalars(Position position, const A& a) {
  return emit<Lifted<CastRule<To>, A>>({Operation::Convert, position}, a);
}

template <class T>
auto spread(const T& value) {
  if constexpr (kIsTuple<T>) {
    return value;
  } else {
    return std::tuple<T>(value);
  }
}

/// A function of several parameters accepts one tuple, and the reverse.
template <class F, class... Arguments>
auto call_fitting(F& function, Arguments... arguments) {
  if constexpr (std::is_invocable_v<F&, Arguments&...>) {
    return function(arguments...);
  } else if constexpr ((kIsTuple<Arguments> || ...)) {
    return std::apply(function, std::tuple_cat(detail::spread(arguments)...));
  } else if constexpr (sizeof...(Arguments) > 1) {
    return function(std::tuple<Arguments...>(arguments...));
  } else {
    return function(arguments...);  // Lets the compiler say why it does not fit.
  }
}

/// The plain type that `F` gives for arguments of these types.
template <class F, class... Parameters>
using Returned = Plain<decltype(detail::call_fitting(std::declval<F&>(), std::declval<Staged<Parameters>>()...))>;

template <class F, class... Parameters>
struct Trampoline {
  template <std::size_t... I>
  static Handle call_with(F& function, [[maybe_unused]] const Handle* arguments, std::index_sequence<I...> /*order*/) {
    return detail::handle_of(detail::call_fitting(function, wrap<Plain<Parameters>>(arguments[I])...), Position{});
  }
  static Handle call(void* function, const Handle* arguments) {
    return call_with(*static_cast<F*>(function), arguments, std::index_sequence_for<Parameters...>{});
  }
};

template <class Result, class... Parameters, class F>
Callback callback(F& function) {
  return {&Trampoline<F, Parameters...>::call, const_cast<std::remove_const_t<F>*>(&function), &kType<Plain<Result>>};
}

/// For a function whose result is the next value of a `State`.
template <class State, class... Parameters, class F>
Callback assigning_callback(F& function) {
  static_assert(kRankOf<Lifted<AssignRule, State, Returned<F, Parameters...>>> == kRankOf<State>,
                "This function must give a value of the rank that it started from.");
  return callback<State, Parameters...>(function);
}

/// An optional operand that was not given. A function with a parameter pack cannot also have a default argument that
/// picks up its caller's position, so those that take "any number" of operands have eight optional ones instead.
struct Absent {};

#define WEFT_DETAIL_MORE_TYPES                                                                            \
  class B = detail::Absent, class C = detail::Absent, class D = detail::Absent, class E = detail::Absent, \
        class G = detail::Absent, class H = detail::Absent, class I = detail::Absent, class J = detail::Absent
#define WEFT_DETAIL_MORE_PARAMETERS                                                                     \
  const B &b = {}, const C &c = {}, const D &d = {}, const E &e = {}, const G &g = {}, const H &h = {}, \
          const I &i = {}, const J &j = {}
#define WEFT_DETAIL_MORE b, c, d, e, g, h, i, j

template <std::size_t>
struct Skipped {
  template <class T>
  Skipped(const T& /*value*/) {}
};

template <class Skip>
struct Selector;
template <std::size_t... Before>
struct Selector<std::index_sequence<Before...>> {
  template <class T, class... Rest>
  static const T& next(Skipped<Before>... /*before*/, const T& wanted, const Rest&... /*rest*/) {
    return wanted;
  }
};

template <class Action, std::size_t... I, class... Operands>
auto call_with_first(const Action& action, std::index_sequence<I...> /*wanted*/, const Operands&... operands) {
  return action(Selector<std::make_index_sequence<I>>::next(operands...)...);
}

/// Calls `action` with the operands that are not Absent.
template <class Action, class... Operands>
auto with_given(const Action& action, const Operands&... operands) {
  constexpr std::size_t kGiven = (std::size_t{!std::is_same_v<Operands, Absent>} + ...);
  return detail::call_with_first(action, std::make_index_sequence<kGiven>{}, operands...);
}

}  // namespace weft::detail
