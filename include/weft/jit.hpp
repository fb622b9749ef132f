#pragma once

#include <weft/detail/marshal.hpp>
#include <weft/value.hpp>

namespace weft {

/// Host data as a placeholder, for a table that a traced function captures. The function keeps a copy of it, or shares
/// a Buffer, so later changes to the data are not seen.
template <class T>
detail::Staged<T> constant(const T& data, detail::Position here = WEFT_DETAIL_HERE) {
  detail::Slots<detail::Passed<T>> slots;
  return detail::wrap<detail::Plain<T>>(detail::capture(detail::kType<T>, slots.pack(data), here));
}

namespace detail {

template <class Pointer>
struct Signature {};
template <class R, class... Ps, bool Noexcept>
struct Signature<R (*)(Ps...) noexcept(Noexcept)> {
  using Result = R;
  using Parameters = std::tuple<std::remove_cvref_t<Ps>...>;
};
template <class R, class Class, class... Ps, bool Noexcept>
struct Signature<R (Class::*)(Ps...) const noexcept(Noexcept)> : Signature<R (*)(Ps...)> {};
template <class F>
requires requires { &F::operator(); }
struct Signature<F> : Signature<decltype(&F::operator())> {};

/// A number takes the type that `F` declares for it, so that `f(3)` and `f(3L)` share a trace.
template <class F, std::size_t I, class Argument>
constexpr auto parameter_type() {
  if constexpr (Scalar<Argument> && requires { requires(I < std::tuple_size_v<typename Signature<F>::Parameters>); }) {
    using Declared = std::tuple_element_t<I, typename Signature<F>::Parameters>;
    static_assert(kIsPlaceholder<Declared> && Scalar<Plain<Declared>>,
                  "A number needs a parameter of type weft::Val<T> or auto.");
    return std::type_identity<Plain<Declared>>{};
  } else {
    return std::type_identity<Passed<Argument>>{};
  }
}

template <class Parameter, class Argument>
decltype(auto) as_parameter(const Argument& argument) {
  if constexpr (Scalar<Argument>) {
    return static_cast<Parameter>(argument);
  } else {
    return argument;
  }
}

template <class T>
Staged<T> as_placeholder(const T& argument) {
  if constexpr (kIsOperand<T>) {
    return argument;
  } else if constexpr (kIsTuple<T>) {
    return with_parts(argument, [](const auto&... parts) { return Staged<T>{detail::as_placeholder(parts)...}; });
  } else {
    return weft::constant(argument, Position{});
  }
}

template <class F, class Order, class... Arguments>
struct HostCall;

/// A call of `F` on real data.
template <class F, std::size_t... I, class... Arguments>
struct HostCall<F, std::index_sequence<I...>, Arguments...> {
  using Parameters = std::tuple<typename decltype(parameter_type<F, I, Arguments>())::type...>;
  template <std::size_t Position>
  using Parameter = std::tuple_element_t<Position, Parameters>;

  static_assert(std::is_invocable_v<const F&, Staged<Parameter<I>>&...>,
                "The arguments do not fit the function. An array must have exactly the parameter's element type and "
                "rank; give a flat array a shape with weft::borrow.");
  using Result = Returned<const F, Parameter<I>...>;

  static Callback traced(const F& function) { return callback<Result, Plain<Parameter<I>>...>(function); }

  static const Specialisation& find(const Cache& cache, const F& function) {
    return cache.find(kType<Parameters>, traced(function));
  }

  static Result run(const Cache& cache, const F& function, const Arguments&... arguments) {
    Slots<Parameters> inputs;
    Slots<Result> outputs;
    detail::run(find(cache, function), inputs.pack(as_parameter<Parameter<I>>(arguments)...), outputs.data());
    return outputs.unpack();
  }
};

}  // namespace detail

/// What weft::jit returns. Copies share their compiled code, and any number of threads may call it at once.
template <class F>
class Function {
  template <class... Arguments>
  using HostCall = detail::HostCall<F, std::index_sequence_for<Arguments...>, Arguments...>;

 public:
  explicit Function(F function, const Options& options = {}, detail::Position here = WEFT_DETAIL_HERE)
      : function_(std::move(function)), cache_(options, here) {}

  /// On real data, runs the function and returns real data: a number, a struct, a Buffer or a tuple of them.
  /// On placeholders, becomes part of the running trace, whose options then apply.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr ((detail::kHasPlaceholder<Arguments> || ...)) {
      cache_.check_not_moved();
      return detail::call_fitting(function_, detail::as_placeholder(arguments)...);
    } else {
      return HostCall<Arguments...>::run(cache_, function_, arguments...);
    }
  }

  Statistics statistics() const { return cache_.statistics(); }

  /// The program for arguments of these types, at some stage of its compilation. Runs nothing.
  template <class... Arguments>
  std::string listing(Listing stage, const Arguments&... /*arguments*/) const {
    return detail::listing(HostCall<Arguments...>::find(cache_, function_), stage);
  }

 private:
  F function_;
  detail::Cache cache_;
};

/// Makes a function on placeholders callable on real data. It is traced and compiled at its first call with each
/// signature of element types and ranks; sizes and the values of numbers never cause another trace.
template <class F>
Function<F> jit(F function, const Options& options = {}, detail::Position here = WEFT_DETAIL_HERE) {
  return Function<F>(std::move(function), options, here);
}

}  // namespace weft
