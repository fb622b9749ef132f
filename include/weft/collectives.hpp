#pragma once

// Operations that combine, select or order the elements of an array.
//
// Those that take a neutral element work in the common type of it and the array's elements, so
// `reduce(std::plus{}, 0, bytes)` adds in int. A scalar neutral element is repeated to fit a record or a row.

#include <weft/arrays.hpp>

namespace weft {
namespace detail {

struct Axis {
  int index;
};

template <class Neutral, class A>
using Accumulated = WithRank<Common<ElementOf<A>, ElementOf<Neutral>>, kRankOf<A>>;

/// Stages an operation that takes an operator, its neutral element, the `middle` operands and an array.
template <class Result, class F, class Neutral, class A, class... Middle>
auto combine(Operation operation, Position position, F& op, const Neutral& neutral, const A& array,
             const Middle&... middle) {
  using Element = ElementOf<Result>;
  using Row = RowOf<Accumulated<Neutral, A>>;
  return emit<Result>({operation, position, assigning_callback<Row, Row, Row>(op)},
                      detail::with_elements<Element>(neutral, position), middle...,
                      detail::with_elements<Element>(array, position));
}

template <class A, class F>
Callback predicate(F& function) {
  static_assert(Scalar<Returned<F, RowOf<A>>>, "A predicate must give one bool.");
  return callback<bool, RowOf<A>>(function);
}

template <class A, class F>
Callback row_function(F& function) {
  return callback<Returned<F, RowOf<A>>, RowOf<A>>(function);
}

template <class P>
struct TotalOf : std::type_identity<ElementOf<P>> {};
template <class... Ps>
struct TotalOf<std::tuple<Ps...>> : std::type_identity<std::tuple<typename TotalOf<Ps>::type...>> {};

}  // namespace detail

template <class F, class Neutral, class T, int Rank>
auto reduce(F op, const Neutral& neutral, const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Result = detail::RowOf<detail::Accumulated<Neutral, Array<T, Rank>>>;
  return detail::combine<Result>(detail::Operation::Reduce, here, op, neutral, a);
}

/// As reduce, with the promise that `op` commutes.
template <class F, class Neutral, class T, int Rank>
auto reduce_comm(F op, const Neutral& neutral, const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Result = detail::RowOf<detail::Accumulated<Neutral, Array<T, Rank>>>;
  return detail::combine<Result>(detail::Operation::ReduceComm, here, op, neutral, a);
}

template <class F, class Neutral, class T, int Rank>
auto scan(F op, const Neutral& neutral, const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::combine<detail::Accumulated<Neutral, Array<T, Rank>>>(detail::Operation::Scan, here, op, neutral, a);
}

template <class F, class Neutral, class T, int Rank>
auto exscan(F op, const Neutral& neutral, const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::combine<detail::Accumulated<Neutral, Array<T, Rank>>>(detail::Operation::Exscan, here, op, neutral, a);
}

/// `values` combined by bin. A negative index is skipped. `op` must commute.
template <class F, class Neutral, class Bins, class Index, class T, int Rank>
auto histogram(F op, const Neutral& neutral, const Bins& bins, const Array<Index>& indices,
               const Array<T, Rank>& values, detail::Position here = WEFT_DETAIL_HERE) {
  using Result = detail::Accumulated<Neutral, Array<T, Rank>>;
  return detail::combine<Result>(detail::Operation::Histogram, here, op, neutral, values, bins, indices);
}

template <class F, class Neutral, class Length, class T, int Rank>
auto segmented_reduce(F op, const Neutral& neutral, const Array<Length>& lengths, const Array<T, Rank>& a,
                      detail::Position here = WEFT_DETAIL_HERE) {
  using Result = detail::Accumulated<Neutral, Array<T, Rank>>;
  return detail::combine<Result>(detail::Operation::SegmentedReduce, here, op, neutral, a, lengths);
}

template <class F, class Neutral, class Length, class T, int Rank>
auto segmented_scan(F op, const Neutral& neutral, const Array<Length>& lengths, const Array<T, Rank>& a,
                    detail::Position here = WEFT_DETAIL_HERE) {
  using Result = detail::Accumulated<Neutral, Array<T, Rank>>;
  return detail::combine<Result>(detail::Operation::SegmentedScan, here, op, neutral, a, lengths);
}

/// A sequential left fold: `function(state, element)` gives the next state, which keeps the type of `initial`.
template <class F, class State, class A>
auto fold(F function, const State& initial, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<State>(
      {detail::Operation::Fold, here, detail::assigning_callback<State, State, detail::RowOf<A>>(function)}, initial,
      a);
}

/// All the intermediate results of a fold.
template <class F, class State, class A>
auto traverse(F function, const State& initial, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<detail::ArrayOf<State>>(
      {detail::Operation::Traverse, here, detail::assigning_callback<State, State, detail::RowOf<A>>(function)},
      initial, a);
}

/// Holds a reduction to one axis: `sum(matrix, weft::axis(0))` gives column sums.
constexpr detail::Axis axis(int index) { return {index}; }

#define WEFT_DETAIL_ALONG_AXIS(name)                                                                \
  template <class T, int Rank>                                                                      \
  auto name(const Array<T, Rank>& a, detail::Axis axis, detail::Position here = WEFT_DETAIL_HERE) { \
    return weft::along(                                                                             \
        axis.index, [&](const Array<T>& vector) { return name(vector, here); }, a, here);           \
  }

// Of all elements, in their own type.
#define WEFT_DETAIL_TOTAL(name, operation)                                                                          \
  template <detail::Traced A>                                                                                       \
  auto name(const A& a, detail::Position here = WEFT_DETAIL_HERE) {                                                 \
    return detail::emit<typename detail::TotalOf<detail::Plain<A>>::type>({detail::Operation::operation, here}, a); \
  }                                                                                                                 \
  WEFT_DETAIL_ALONG_AXIS(name)

WEFT_DETAIL_TOTAL(sum, Sum)
WEFT_DETAIL_TOTAL(product, Product)
WEFT_DETAIL_TOTAL(mean, Mean)
WEFT_DETAIL_TOTAL(any, Any)
WEFT_DETAIL_TOTAL(all, All)
WEFT_DETAIL_TOTAL(min, Min)
WEFT_DETAIL_TOTAL(max, Max)

/// The first index of the least element, or of the first NaN.
template <class T>
Val<std::int64_t> argmin(const Array<T>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<std::int64_t>({detail::Operation::Argmin, here}, a);
}
WEFT_DETAIL_ALONG_AXIS(argmin)

/// The first index of the greatest element, or of the first NaN.
template <class T>
Val<std::int64_t> argmax(const Array<T>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<std::int64_t>({detail::Operation::Argmax, here}, a);
}
WEFT_DETAIL_ALONG_AXIS(argmax)

#undef WEFT_DETAIL_TOTAL
#undef WEFT_DETAIL_ALONG_AXIS

template <class F, class A>
Val<std::int64_t> count(F predicate, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<std::int64_t>({detail::Operation::Count, here, detail::predicate<A>(predicate)}, a);
}

template <class T, class U>
auto dot(const Array<T>& a, const Array<U>& b, detail::Position here = WEFT_DETAIL_HERE) {
  using Element = detail::Common<T, U>;
  return detail::emit<Element>({detail::Operation::Dot, here}, detail::with_elements<Element>(a, here),
                               detail::with_elements<Element>(b, here));
}

/// A matrix times a matrix or a vector.
template <class T, class U, int Rank>
auto matmul(const Array<T, 2>& a, const Array<U, Rank>& b, detail::Position here = WEFT_DETAIL_HERE) {
  using Element = detail::Common<T, U>;
  return detail::emit<Buffer<Element, Rank>>({detail::Operation::Matmul, here}, detail::with_elements<Element>(a, here),
                                             detail::with_elements<Element>(b, here));
}

template <class F, class A>
auto filter(F predicate, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<A>({detail::Operation::Filter, here, detail::predicate<A>(predicate)}, a);
}

/// A tuple of the elements that pass and those that do not.
template <class F, class A>
auto partition(F predicate, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<std::tuple<A, A>>({detail::Operation::Partition, here, detail::predicate<A>(predicate)}, a);
}

/// The arrays `function(a[i])`, of any lengths, joined.
template <class F, class A>
auto flat_map(F function, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Result = detail::Returned<F, detail::RowOf<A>>;
  return detail::emit<Result>({detail::Operation::FlatMap, here, detail::row_function<A>(function)}, a);
}

/// `destination` with `values[k]` at `indices[k]`. A negative index is skipped, and the last duplicate wins.
template <class T, int Rank, class Index, class Values>
Array<T, Rank> scatter(const Array<T, Rank>& destination, const Array<Index>& indices, const Values& values,
                       detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Array<T, Rank>>({detail::Operation::Scatter, here}, destination, indices,
                                      detail::with_elements<T>(values, here));
}

/// As scatter, with the promise that no index comes twice.
template <class T, int Rank, class Index, class Values>
Array<T, Rank> scatter_unique(const Array<T, Rank>& destination, const Array<Index>& indices, const Values& values,
                              detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Array<T, Rank>>({detail::Operation::ScatterUnique, here}, destination, indices,
                                      detail::with_elements<T>(values, here));
}

/// Stable and ascending, with NaN last. Tuples, records and rows compare from left to right.
template <class T, int Rank>
Array<T, Rank> sort(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Array<T, Rank>>({detail::Operation::Sort, here}, a);
}

template <class F, class A>
auto sort_by(F key, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<A>({detail::Operation::SortBy, here, detail::row_function<A>(key)}, a);
}

template <class F, class A>
auto sort_with(F less, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Row = detail::RowOf<A>;
  return detail::emit<A>({detail::Operation::SortWith, here, detail::callback<bool, Row, Row>(less)}, a);
}

template <class T, int Rank>
Array<std::int64_t> argsort(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Buffer<std::int64_t>>({detail::Operation::Argsort, here}, a);
}

/// The distinct elements, ascending.
template <class T, int Rank>
Array<T, Rank> unique(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Array<T, Rank>>({detail::Operation::Unique, here}, a);
}

/// A tuple of the distinct keys in ascending order, the lengths of their groups, and the elements in group order.
template <class F, class A>
auto group_by(F key, const A& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Keys = detail::ArrayOf<detail::Returned<F, detail::RowOf<A>>>;
  return detail::emit<std::tuple<Keys, Buffer<std::int64_t>, A>>(
      {detail::Operation::GroupBy, here, detail::row_function<A>(key)}, a);
}

/// The first index whose element is not less than `sought`. For an array of things to find, an array of indices.
template <class T, int Rank, class Sought>
auto search_sorted(const Array<T, Rank>& a, const Sought& sought, detail::Position here = WEFT_DETAIL_HERE) {
  using Element = detail::Common<T, detail::ElementOf<Sought>>;
  return detail::emit<detail::WithRank<std::int64_t, detail::kRankOf<Sought> - (Rank - 1)>>(
      {detail::Operation::SearchSorted, here}, detail::with_elements<Element>(a, here),
      detail::with_elements<Element>(sought, here));
}

}  // namespace weft
