#pragma once

// Real data: arrays that Weft owns, and views of the caller's memory.

#include <weft/detail/core.hpp>
#include <weft/detail/parts.hpp>

namespace weft {
namespace detail {

struct Marshal;

/// A host integer and the place where it is used.
struct HostIndex {
  template <class T>
  HostIndex(T index, Position here = WEFT_DETAIL_HERE) requires std::is_integral_v<T>
      : value(static_cast<std::int64_t>(index)), position(here) {}

  std::int64_t value;
  Position position;
};

/// The sizes of a row-major array.
template <int Rank>
class Extents {
  static_assert(Rank > 0 && Rank <= kMaxRank, "The rank of a Buffer or View is from 1 to 12.");

 public:
  static constexpr int rank = Rank;

  const std::array<std::int64_t, Rank>& extents() const { return sizes_; }
  std::int64_t size(int axis, Position here = WEFT_DETAIL_HERE) const {
    if (axis < 0 || axis >= Rank) fail_out_of_range(here, "axis", axis, "rank", Rank);
    return sizes_[static_cast<std::size_t>(axis)];
  }
  /// The number of elements, over all axes.
  std::int64_t size() const {
    std::uint64_t count = 1;  // Sizes beside a zero may overflow on the way.
    for (const std::int64_t size : sizes_) count *= static_cast<std::uint64_t>(size);
    return static_cast<std::int64_t>(count);
  }
  bool empty() const { return size() == 0; }

 protected:
  /// Of the element with these indices, which it checks.
  template <class... Rest>
  std::int64_t position_of(HostIndex first, Rest... rest) const {
    static_assert(1 + sizeof...(Rest) == Rank, "An element needs one index for each axis.");
    std::int64_t flat = 0;
    std::size_t axis = 0;
    for (const std::int64_t index : {first.value, HostIndex(rest).value...}) {
      const std::int64_t size = sizes_[axis++];
      if (index < 0 || index >= size) fail_out_of_range(first.position, "index", index, "size", size);
      flat = flat * size + index;
    }
    return flat;
  }

  std::array<std::int64_t, Rank> sizes_{};
};

}  // namespace detail

/// The caller's memory seen as a row-major array, made by weft::borrow. It must outlive the calls that take it.
template <class T, int Rank>
class View : public detail::Extents<Rank> {
 public:
  using value_type = T;

  View(const T* data, const std::array<std::int64_t, Rank>& sizes) : data_(data) { this->sizes_ = sizes; }

  const T* data() const { return data_; }

 private:
  const T* data_;
};

namespace detail {

template <class T, class Shape>
auto checked_view(const T* data, std::int64_t available, const Shape& shape, Position position) {
  static_assert(!kHasPlaceholder<Shape>, "weft::borrow is for host data. Inside a trace, use weft::reshape.");
  const auto sizes = std::apply([](auto... size) { return std::array{static_cast<std::int64_t>(size)...}; }, shape);
  check_borrow(data, sizeof(T), available, sizes.data(), static_cast<int>(sizes.size()), position);
  return View<T, std::tuple_size_v<Shape>>(data, sizes);
}

}  // namespace detail

/// Sees a vector, span, std::array or C array in the shape `weft::extents(...)`, which must cover it exactly. No copy.
template <detail::Contiguous Container, class Shape>
auto borrow(const Container& container, const Shape& shape, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::checked_view(std::data(container), static_cast<std::int64_t>(std::size(container)), shape, here);
}

/// The same for a pointer, where only the caller knows how many elements there are.
template <class Pointer, class Shape>
requires std::is_pointer_v<Pointer>
auto borrow(const Pointer& data, const Shape& shape, detail::Position here = WEFT_DETAIL_HERE) {
  return detail::checked_view(data, detail::kUnknownCount, shape, here);
}

/// An immutable array that Weft owns: what a jit function returns. Copies share the data, and any number of threads
/// may read it. Each field of a tuple or record lies in an array of its own.
///
/// A result stays on its device until the host first reads an element, which waits for it and downloads all of them.
template <class T, int Rank>
class Buffer : public detail::Extents<Rank> {
 public:
  using value_type = T;

  /// Has no elements.
  Buffer() = default;
  Buffer(const Buffer&) = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() = default;

  /// Copies host data.
  explicit Buffer(const View<T, Rank>& view, detail::Position here = WEFT_DETAIL_HERE) {
    copy_from(view.data(), view.extents(), here);
  }
  template <class Range>
  explicit Buffer(const Range& range, detail::Position here = WEFT_DETAIL_HERE) requires(
      Rank == 1 && std::is_same_v<std::remove_cvref_t<decltype(*std::begin(range))>, T>) {
    copy_from(std::begin(range), {static_cast<std::int64_t>(std::size(range))}, here);
  }

  /// One element, with a checked index for each axis.
  template <class... Rest>
  T operator()(detail::HostIndex first, Rest... rest) const {
    return element(this->position_of(first, rest...));
  }
  T operator[](detail::HostIndex index) const { return (*this)(index); }

  /// The elements in row-major order, for scalars only.
  const T* data() const requires detail::Scalar<T> { return static_cast<const T*>(columns_[0].on_host()); }
  const T* begin() const requires detail::Scalar<T> { return data(); }
  const T* end() const requires detail::Scalar<T> { return data() + this->size(); }

  /// A copy of the elements, in row-major order.
  std::vector<T> to_vector() const {
    if constexpr (detail::Scalar<T>) {
      return std::vector<T>(begin(), end());
    } else {
      const std::int64_t count = this->size();
      std::vector<T> elements;
      elements.reserve(static_cast<std::size_t>(count));
      for (std::int64_t i = 0; i < count; ++i) elements.push_back(element(i));
      return elements;
    }
  }

 private:
  friend detail::Marshal;

  void swap(Buffer& other) noexcept {
    std::swap(this->sizes_, other.sizes_);
    std::swap(columns_, other.columns_);
  }

  T element(std::int64_t flat) const {
    T element{};
    const detail::Block* column = columns_.data();
    detail::for_each_scalar(element,
                            [&]<class S>(S& scalar) { scalar = static_cast<const S*>(column++->on_host())[flat]; });
    return element;
  }

  template <class Iterator>
  void copy_from(Iterator next, const std::array<std::int64_t, Rank>& sizes, detail::Position position) {
    this->sizes_ = sizes;
    const std::int64_t count = this->size();
    const T sample{};
    detail::Block* column = columns_.data();
    detail::for_each_scalar(sample, [&](auto scalar) {
      *column++ = detail::allocate(static_cast<std::size_t>(count) * sizeof scalar, position);
    });
    for (std::int64_t i = 0; i < count; ++i, ++next) {
      const T& element = *next;
      column = columns_.data();
      detail::for_each_scalar(
          element, [&]<class S>(S scalar) { static_cast<S*>(const_cast<void*>(column++->data))[i] = scalar; });
    }
  }

  std::array<detail::Block, detail::kType<T>.slot_count()> columns_;
};

template <class T>
Buffer(const std::vector<T>&) -> Buffer<T>;
template <class T, int Rank>
Buffer(const View<T, Rank>&) -> Buffer<T, Rank>;

}  // namespace weft
