#pragma once

// The static side of the type system. Every staged or host type maps to a *plain* type, which is a scalar, a record,
// a std::tuple of plain types or a Buffer. Result types are worked out on those.

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>
#include <weft/scalar.hpp>

/// Brings the global namespace into argument-dependent lookup, so that WEFT_RECORD works there for any struct.
struct WeftGlobalScope;

namespace weft {

template <class T>
class Val;
template <class T, int Rank = 1>
class Array;
template <class T, int Rank = 1>
class Buffer;
template <class T, int Rank = 1>
class View;

namespace detail {

template <class...>
inline constexpr bool kNever = false;

template <class T, class = WeftGlobalScope>
struct RecordTag {};

/// Where a part lies. It is no reference, since the field of a packed struct may be misaligned.
template <class Part>
struct Place {
  const void* address;
};

/// What WEFT_RECORD tells about a struct. `Places` and `Names` are lambdas without captures.
template <class PlaceholdersType, class Places, class Names>
struct RecordInfo {
  using Placeholders = PlaceholdersType;
  static constexpr Places kPlaces{};
  static constexpr const char* kNames = Names{}();
};

template <class T>
using InfoOf = decltype(weft_record(RecordTag<T>{}));

template <class T>
inline constexpr bool kIsTuple = false;
template <class... Ts>
inline constexpr bool kIsTuple<std::tuple<Ts...>> = true;
template <class A, class B>
inline constexpr bool kIsTuple<std::pair<A, B>> = true;

template <class T>
inline constexpr bool kIsPlaceholder = false;
template <class T>
inline constexpr bool kIsPlaceholder<Val<T>> = true;
template <class T, int Rank>
inline constexpr bool kIsPlaceholder<Array<T, Rank>> = true;

template <class T>
inline constexpr bool kHasPlaceholder = kIsPlaceholder<T>;
template <class... Ts>
inline constexpr bool kHasPlaceholder<std::tuple<Ts...>> = (kHasPlaceholder<std::remove_cvref_t<Ts>> || ...);
template <class A, class B>
inline constexpr bool kHasPlaceholder<std::pair<A, B>> = kHasPlaceholder<std::tuple<A, B>>;

template <class T>
concept Scalar = std::is_arithmetic_v<T> && sizeof(T) <= 8;
template <class T>
concept Record = std::is_class_v<T> && requires {
  typename InfoOf<T>;
};
template <class T>
concept Composite = kIsTuple<T> || Record<T>;
template <class T>
concept Contiguous = requires(const T& container) {
  std::data(container);
  std::size(container);
};
/// A record is taken by its fields, even if it has `data()` and `size()`.
template <class T>
concept HostContainer = Contiguous<T> && !Record<T>;

template <Contiguous T>
using ItemOf = std::remove_cvref_t<decltype(*std::data(std::declval<const T&>()))>;

template <Scalar T>
constexpr ScalarType scalar_type() {
  if constexpr (std::is_same_v<T, bool>) {
    return ScalarType::Bool;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? ScalarType::F32 : ScalarType::F64;
  } else {
    const ScalarType narrowest = std::is_signed_v<T> ? ScalarType::I8 : ScalarType::U8;
    return static_cast<ScalarType>(static_cast<int>(narrowest) + __builtin_ctz(sizeof(T)));
  }
}

template <ScalarType Type>
using ScalarFor =
    std::tuple_element_t<static_cast<std::size_t>(Type),
                         std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                    std::uint16_t, std::uint32_t, std::uint64_t, float, double>>;

template <class T>
struct PartsOf {
  using type = typename PartsOf<decltype(InfoOf<T>::kPlaces(std::declval<T&>()))>::type;
};
template <class... Ts>
struct PartsOf<std::tuple<Ts...>> {
  using type = std::tuple<std::remove_cvref_t<Ts>...>;
};
template <class T, class... Ts>
struct PartsOf<std::tuple<Place<T>, Place<Ts>...>> : PartsOf<std::tuple<T, Ts...>> {};
template <class A, class B>
struct PartsOf<std::pair<A, B>> : PartsOf<std::tuple<A, B>> {};

/// The types of a tuple's parts or a record's fields, as a std::tuple.
template <class T>
using Parts = typename PartsOf<T>::type;

/// With `Layout`, a host array of tuples or records maps to a View, since its fields lie interleaved.
template <class T, bool Layout>
struct PlainOf {
  static_assert(
      Scalar<T> || Record<T>,
      "Weft has no type for this. It takes bool, integers, float, double, std::tuple, structs declared with "
      "WEFT_RECORD, and contiguous arrays of these. For a matrix, use weft::borrow(data, weft::extents(h, w)).");
  using type = T;
};

template <class T>
using Plain = typename PlainOf<std::remove_cvref_t<T>, false>::type;
/// What a trace is specialised for.
template <class T>
using Passed = typename PlainOf<std::remove_cvref_t<T>, true>::type;

template <class T, bool Layout>
struct PlainOf<Val<T>, Layout> : std::type_identity<T> {};
template <class T, int Rank, bool Layout>
struct PlainOf<Array<T, Rank>, Layout> : std::type_identity<Buffer<Plain<T>, Rank>> {};
template <class T, int Rank, bool Layout>
struct PlainOf<Buffer<T, Rank>, Layout> : std::type_identity<Buffer<Plain<T>, Rank>> {};
template <class T, int Rank, bool Layout>
struct PlainOf<View<T, Rank>, Layout>
    : std::conditional<Layout && Composite<T>, View<T, Rank>, Buffer<Plain<T>, Rank>> {};
template <class Allocator, bool Layout>
struct PlainOf<std::vector<bool, Allocator>, Layout> : std::type_identity<Buffer<bool>> {};
template <HostContainer T, bool Layout>
struct PlainOf<T, Layout> : PlainOf<View<ItemOf<T>>, Layout> {};
template <class... Ts, bool Layout>
struct PlainOf<std::tuple<Ts...>, Layout> {
  using type = std::tuple<typename PlainOf<std::remove_cvref_t<Ts>, Layout>::type...>;
};
template <class A, class B, bool Layout>
struct PlainOf<std::pair<A, B>, Layout> : PlainOf<std::tuple<A, B>, Layout> {};

template <class P>
struct StagedOf : std::type_identity<Val<P>> {};
template <class T, int Rank>
struct StagedOf<Buffer<T, Rank>> : std::type_identity<Array<T, Rank>> {};
template <class... Ps>
struct StagedOf<std::tuple<Ps...>> : std::type_identity<std::tuple<typename StagedOf<Ps>::type...>> {};

/// The placeholder that stands for a `T` in a trace.
template <class T>
using Staged = typename StagedOf<Plain<T>>::type;

template <class P>
struct Layers {
  using Element = P;
  static constexpr int kRank = 0;
};
template <class T, int Rank>
struct Layers<Buffer<T, Rank>> {
  using Element = T;
  static constexpr int kRank = Rank;
};

/// Of anything but an array, the element is the thing itself and the rank is 0.
template <class T>
using ElementOf = typename Layers<Plain<T>>::Element;
template <class T>
inline constexpr int kRankOf = Layers<Plain<T>>::kRank;

template <class Element, int Rank>
using WithRank = std::conditional_t<Rank == 0, Element, Buffer<Element, Rank>>;

/// A type as the library sees it.
struct Type {
  enum class Form : std::uint8_t { Scalar, Tuple, Record };

  Form form = Form::Scalar;  ///< For an array, this and the next four describe its element.
  ScalarType scalar = ScalarType::Bool;
  const Type* parts = nullptr;
  std::size_t part_count = 0;
  const char* field_names = nullptr;  ///< Separated by commas.
  int rank = 0;
  /// Only for an array whose fields lie interleaved: the bytes of an element, and where in it each scalar lies.
  std::size_t stride = 0;
  std::vector<std::size_t> (*offsets)() = nullptr;

  constexpr bool holds_arrays() const {
    for (std::size_t i = 0; i < part_count; ++i) {
      if (parts[i].rank > 0 || parts[i].holds_arrays()) return true;
    }
    return false;
  }

  /// How many scalars and separate runs of memory a value has.
  constexpr std::size_t slot_count() const {
    if (form == Form::Scalar || stride > 0) return 1;
    std::size_t count = 0;
    for (std::size_t i = 0; i < part_count; ++i) count += parts[i].slot_count();
    return count;
  }
};

template <class P>
constexpr Type describe(std::type_identity<P>);
template <class T, int Rank>
constexpr Type describe(std::type_identity<Buffer<T, Rank>>);
template <class T, int Rank>
constexpr Type describe(std::type_identity<View<T, Rank>>);

template <class T>
inline constexpr Type kType = describe(std::type_identity<Passed<T>>{});

template <class Tuple>
struct PartTypes;
template <class... Ts>
struct PartTypes<std::tuple<Ts...>> {
  static constexpr Type kAll[] = {kType<Ts>..., Type{}};  // One spare, since an array cannot be empty.
};

template <class P>
constexpr Type describe(std::type_identity<P> /*type*/) {
  if constexpr (Scalar<P>) {
    return {.scalar = scalar_type<P>()};
  } else {
    Type type{.form = Type::Form::Tuple, .parts = PartTypes<Parts<P>>::kAll, .part_count = std::tuple_size_v<Parts<P>>};
    if constexpr (Record<P>) {
      type.form = Type::Form::Record;
      type.field_names = InfoOf<P>::kNames;
    }
    return type;
  }
}

template <class Element>
inline constexpr bool kCanBeElement = kType<Element>.rank == 0 && !kType<Element>.holds_arrays();

template <class T, int Rank>
constexpr Type describe(std::type_identity<Buffer<T, Rank>> /*type*/) {
  static_assert(
      kCanBeElement<T>,
      "The elements of an array cannot be or hold arrays. Use an array of higher rank, or a tuple of arrays.");
  Type type = kType<T>;
  type.rank = Rank;
  return type;
}

/// For a `T` that lies `start` bytes into an element.
template <class T>
void add_scalar_offsets(Place<T> /*type*/, std::size_t start, std::vector<std::size_t>& offsets) {
  if constexpr (Scalar<T>) {
    offsets.push_back(start);
  } else {
    const T sample{};
    const auto add = [&](auto place) {
      const std::size_t offset =
          reinterpret_cast<std::uintptr_t>(place.address) - reinterpret_cast<std::uintptr_t>(&sample);
      detail::add_scalar_offsets(place, start + offset, offsets);
    };
    if constexpr (Record<std::remove_const_t<T>>) {
      std::apply([&](auto... places) { (add(places), ...); }, InfoOf<std::remove_const_t<T>>::kPlaces(sample));
    } else {
      std::apply([&]<class... Ps>(const Ps&... parts) { (add(Place<Ps>{&parts}), ...); }, sample);
    }
  }
}

template <class T>
std::vector<std::size_t> scalar_offsets() {
  std::vector<std::size_t> offsets;
  detail::add_scalar_offsets(Place<T>{}, 0, offsets);
  return offsets;
}

template <class T, int Rank>
constexpr Type describe(std::type_identity<View<T, Rank>> /*type*/) {
  Type type = kType<Buffer<T, Rank>>;
  type.stride = sizeof(T);
  type.offsets = &scalar_offsets<T>;
  return type;
}

/// `Outer` more axes around elements or rows of type `Row`.
template <class Row, int Outer = 1>
using ArrayOf = WithRank<ElementOf<Row>, kRankOf<Row> + Outer>;

template <class A>
struct RowTypeOf {
  static_assert(kRankOf<A> > 0, "This operation needs a weft::Array. To work on several arrays as one, use weft::zip.");
  using type = WithRank<ElementOf<A>, kRankOf<A> - 1>;
};

/// What an array holds along its outermost axis.
template <class A>
using RowOf = typename RowTypeOf<A>::type;

}  // namespace detail
}  // namespace weft
