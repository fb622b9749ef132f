#pragma once

// Making arrays, reading them and rearranging them. A shape is an integer or weft::extents(...).

#include <weft/value.hpp>

namespace weft {
namespace detail {

template <std::size_t>
using Size = std::int64_t;

template <std::size_t... Axis>
std::tuple<Size<Axis>...> sizes_type(std::index_sequence<Axis...>);

template <class F, class Shape, std::size_t... Axis>
auto generate(Position position, const Shape& shape, F& function, std::index_sequence<Axis...> /*axes*/) {
  using Row = Returned<F, Size<Axis>...>;
  return emit<ArrayOf<Row, sizeof...(Axis)>>({Operation::Generate, position, callback<Row, Size<Axis>...>(function)},
                                             shape);
}

/// `Index` is the type of the index that `function` gets first, or nothing.
template <class... Index, class F, class... Arrays>
auto map(Operation operation, Position position, F& function, const Arrays&... arrays) {
  using Row = Returned<F, Index..., RowOf<Arrays>...>;
  return emit<ArrayOf<Row>>({operation, position, callback<Row, Index..., RowOf<Arrays>...>(function)}, arrays...);
}

template <int Rank, class... Ts>
std::tuple<Buffer<Plain<Ts>, Rank>...> arrays_type(std::type_identity<std::tuple<Ts...>>);

/// What weft::stencil gives its function.
template <class Element>
class Neighbours {
 public:
  explicit Neighbours(Handle function) : function_(function) {}

  /// The element at these offsets, one for each axis, from the current one.
  template <class A, WEFT_DETAIL_MORE_TYPES>
  Staged<Element> operator()(const A& a, WEFT_DETAIL_MORE_PARAMETERS, Position here = WEFT_DETAIL_HERE) const {
    return with_given(
        [&](const auto&... offsets) {
          return emit<Element>({Operation::Call, here}, function_, offsets...);
        },
        a, WEFT_DETAIL_MORE);
  }

 private:
  Handle function_;
};

template <class Value>
struct Edge {
  EdgeRule rule;
  Value fill;
};

}  // namespace detail

template <class T, int Rank>
Val<std::int64_t> len(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return a.size(0, here);
}

/// A tuple of all sizes, or one size for rank 1.
template <class T, int Rank>
auto shape(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Sizes = decltype(detail::sizes_type(std::make_index_sequence<Rank>{}));
  return detail::emit<std::conditional_t<Rank == 1, std::int64_t, Sizes>>({detail::Operation::Shape, here}, a);
}

/// An array of the given elements or rows, in their common type. Up to nine; for a longer table, see weft::constant.
template <class A, WEFT_DETAIL_MORE_TYPES>
auto array(const A& a, WEFT_DETAIL_MORE_PARAMETERS, detail::Position here = WEFT_DETAIL_HERE) {
  const auto stage = [&]<class... Rows>(const Rows&... rows) {
    using Row = detail::Common<Rows...>;
    return detail::emit<detail::ArrayOf<Row>>({detail::Operation::Literal, here},
                                              detail::with_elements<detail::ElementOf<Row>>(rows, here)...);
  };
  return detail::with_given(stage, a, WEFT_DETAIL_MORE);
}

template <class Count>
Array<std::int64_t> iota(const Count& n, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Buffer<std::int64_t>>({detail::Operation::Iota, here}, n);
}

template <class Shape, class Row>
auto replicate(const Shape& shape, const Row& row, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<detail::ArrayOf<Row, detail::kAxes<Shape>>>({detail::Operation::Replicate, here}, shape, row);
}

/// `function` gets one index for each axis, and gives an element or a row.
template <class Shape, class F>
auto generate(const Shape& shape, F function, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::generate(here, shape, function, std::make_index_sequence<detail::kAxes<Shape>>{});
}

/// `function(a[i], b[i], ...)` for each `i`, over up to nine arrays of one length.
template <class F, class A, WEFT_DETAIL_MORE_TYPES>
auto map(F function, const A& a, WEFT_DETAIL_MORE_PARAMETERS, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::with_given(
      [&](const auto&... arrays) { return detail::map(detail::Operation::Map, here, function, arrays...); }, a,
      WEFT_DETAIL_MORE);
}

/// `function(i, a[i], b[i], ...)` for each `i`.
template <class F, class A, WEFT_DETAIL_MORE_TYPES>
auto mapi(F function, const A& a, WEFT_DETAIL_MORE_PARAMETERS, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::with_given(
      [&](const auto&... arrays) {
        return detail::map<std::int64_t>(detail::Operation::Mapi, here, function, arrays...);
      },
      a, WEFT_DETAIL_MORE);
}

/// An array of tuples, from arrays of one shape.
template <class A, WEFT_DETAIL_MORE_TYPES>
auto zip(const A& a, WEFT_DETAIL_MORE_PARAMETERS, detail::Position here = WEFT_DETAIL_HERE) {
  const auto stage = [&]<class... Arrays>(const Arrays&... arrays) {
    static_assert(((detail::kRankOf<Arrays> == A::rank) && ...), "weft::zip needs arrays of one rank.");
    return detail::emit<Buffer<std::tuple<detail::ElementOf<Arrays>...>, A::rank>>({detail::Operation::Zip, here},
                                                                                   arrays...);
  };
  return detail::with_given(stage, a, WEFT_DETAIL_MORE);
}

/// A tuple of arrays, from an array of tuples or records.
template <detail::Composite T, int Rank>
auto unzip(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Arrays = decltype(detail::arrays_type<Rank>(std::type_identity<detail::Parts<T>>{}));
  return detail::emit<Arrays>({detail::Operation::Unzip, here}, a);
}

/// `function` on every vector along `axis`. It gives an element, or a vector that takes the axis's place.
/// A negative axis counts from the last.
template <class F, class T, int Rank>
auto along(int axis, F function, const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  using Row = detail::Returned<F, Buffer<T>>;
  return detail::emit<detail::ArrayOf<Row, Rank - 1>>({.operation = detail::Operation::Along,
                                                       .position = here,
                                                       .first = detail::callback<Row, Buffer<T>>(function),
                                                       .option = axis},
                                                      a);
}

/// `a[indices[k]]` for each `k`. The indices may have any rank, and may be tuples.
template <class T, int Rank, class Index, int IndexRank>
auto gather(const Array<T, Rank>& a, const Array<Index, IndexRank>& indices, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Buffer<T, Rank - detail::kAxes<Index> + IndexRank>>({detail::Operation::Gather, here}, a,
                                                                          indices);
}

/// `a` with one element or row replaced. `index` may be a tuple.
template <class T, int Rank, class Index, class Row>
Array<T, Rank> update(const Array<T, Rank>& a, const Index& index, const Row& row,
                      detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Array<T, Rank>>({detail::Operation::Update, here}, a, index, detail::with_elements<T>(row, here));
}

/// Up to nine arrays, joined along their outermost axis.
template <class A, WEFT_DETAIL_MORE_TYPES>
auto concat(const A& a, WEFT_DETAIL_MORE_PARAMETERS, detail::Position here = WEFT_DETAIL_HERE) {
  const auto stage = [&]<class... Arrays>(const Arrays&... arrays) {
    using Result = detail::Common<Arrays...>;
    return detail::emit<Result>({detail::Operation::Concat, here},
                                detail::with_elements<detail::ElementOf<Result>>(arrays, here)...);
  };
  return detail::with_given(stage, a, WEFT_DETAIL_MORE);
}

template <class T, int Rank>
Array<T, Rank> reverse(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Array<T, Rank>>({detail::Operation::Reverse, here}, a);
}

/// Element `i` of the result is `a[(i + distance) mod n]`.
template <class Distance, class T, int Rank>
Array<T, Rank> rotate(const Distance& distance, const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Array<T, Rank>>({detail::Operation::Rotate, here}, distance, a);
}

/// Swaps the two outer axes.
template <class T, int Rank>
Array<T, Rank> transpose(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  static_assert(Rank >= 2, "weft::transpose needs at least two axes.");
  return detail::emit<Array<T, Rank>>({detail::Operation::Transpose, here}, a);
}

/// Merges the two outer axes.
template <class T, int Rank>
auto flatten(const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  static_assert(Rank >= 2, "weft::flatten needs at least two axes.");
  return detail::emit<Buffer<T, Rank - 1>>({detail::Operation::Flatten, here}, a);
}

template <class Shape, class T, int Rank>
auto reshape(const Shape& shape, const Array<T, Rank>& a, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::emit<Buffer<T, detail::kAxes<Shape>>>({detail::Operation::Reshape, here}, shape, a);
}

// What a stencil reads outside its array. `mirror` does not repeat the edge.
inline constexpr detail::Edge<bool> wrap{detail::EdgeRule::Wrap, false};
inline constexpr detail::Edge<bool> clamp{detail::EdgeRule::Clamp, false};
inline constexpr detail::Edge<bool> mirror{detail::EdgeRule::Mirror, false};
template <detail::Operand Value>
detail::Edge<Value> fill(const Value& value) {
  return {detail::EdgeRule::Fill, value};
}

/// `function(at)` at every index, where `at(di, dj, ...)` reads a neighbour.
template <class F, class Fill, class T, int Rank>
auto stencil(F function, const detail::Edge<Fill>& edge, const Array<T, Rank>& a,
             detail::Position here = WEFT_DETAIL_HERE) {
  using At = detail::Neighbours<T>;
  using Row = detail::Plain<std::invoke_result_t<F&, At&>>;
  const auto call = [](void* erased, const detail::Handle* arguments) {
    At at(arguments[0]);
    return detail::handle_of((*static_cast<F*>(erased))(at), detail::Position{});
  };
  const detail::Request request{.operation = detail::Operation::Stencil,
                                .position = here,
                                .first = {call, &function, &detail::kType<Row>},
                                .option = static_cast<int>(edge.rule)};
  return detail::emit<detail::ArrayOf<Row, Rank>>(request, a, detail::with_elements<T>(edge.fill, here));
}

}  // namespace weft
