#pragma once

// External kernels, host functions and library calls as steps of a program. docs/foreign-code.md describes them.

#include <weft/foreign_arrays.hpp>
#include <weft/groups.hpp>

namespace weft {
namespace detail {

struct ForeignOperand {
  Role role = Role::In;
  Handle handle;  ///< For Out its shape, and for Local its number of elements.
  ScalarType element = ScalarType::Bool;
  Position position;
};

/// An argument that is more than an input. `Given` is a tuple of what it adds to the step's results.
template <class Given>
struct Marked : ForeignOperand {};

template <class T>
struct ResultsOf : std::type_identity<std::tuple<>> {};
template <class Given>
struct ResultsOf<Marked<Given>> : std::type_identity<Given> {};

template <class T>
ForeignOperand foreign_operand(const T& argument) {
  if constexpr (std::is_base_of_v<ForeignOperand, T>) {
    return argument;
  } else {
    static_assert(Scalar<ElementOf<T>>,
                  "A foreign step takes numbers and arrays of numbers. Pass the fields of a record one by one.");
    return {Role::In, detail::handle_of(argument, Position{}), ScalarType::Bool, Position{}};
  }
}

WEFT_API std::string read_kernel_file(const std::string& path, Position position);

/// Gives a tuple of the results. `grid` is null, or three sizes and then three of a group, of which some are omitted.
WEFT_API Handle stage_foreign(const ForeignCode& code, const Handle* grid,
                              std::initializer_list<ForeignOperand> arguments, Position position);

}  // namespace detail

/// An array that the step fills, with a size for each axis. Its elements have no value at first.
template <detail::Scalar T, class A, WEFT_DETAIL_MORE_TYPES>
auto out(const A& a, WEFT_DETAIL_MORE_PARAMETERS, detail::Position here = WEFT_DETAIL_HERE) {
  const auto mark = [&]<class... Sizes>(const Sizes&... sizes) {
    const detail::Handle shape = detail::handle_of(std::tuple_cat(detail::spread(sizes)...), here);
    return detail::Marked<std::tuple<Buffer<T, (detail::kAxes<Sizes> + ...)>>>{
        {detail::Role::Out, shape, detail::scalar_type<T>(), here}};
  };
  return detail::with_given(mark, a, WEFT_DETAIL_MORE);
}

/// A number that the step works out. The step sees an array of one element.
template <detail::Scalar T>
detail::Marked<std::tuple<T>> out(detail::Position here = WEFT_DETAIL_HERE) {
  return {{detail::Role::Out, {.kind = detail::Handle::Kind::Omitted}, detail::scalar_type<T>(), here}};
}

/// An array that the step changes. `array` itself does not change; if it is not used again, it is not copied.
template <detail::Scalar T, int Rank>
detail::Marked<std::tuple<Buffer<T, Rank>>> in_out(const Array<T, Rank>& array,
                                                   detail::Position here = WEFT_DETAIL_HERE) {
  return {{detail::Role::InOut, detail::handle_of(array, here), detail::scalar_type<T>(), here}};
}

/// Room for each group of an external kernel: a `__local` argument in OpenCL, and dynamic shared memory in CUDA.
template <detail::Scalar T>
detail::Marked<std::tuple<>> local(detail::Integer count) {
  return {{detail::Role::Local, count.handle, detail::scalar_type<T>(), count.position}};
}

/// CUDA C++ or OpenCL C, and the name of a kernel in it.
class Source {
 public:
  Source(std::string text, std::string entry) : kernel_{std::move(text), std::move(entry), {}, {}} {}
  // Moving copies, so that it leaves the original whole.
  Source(const Source&) = default;
  Source& operator=(const Source&) = default;

  /// Reads the file now. Its folder is searched for the files that it includes.
  static Source file(const std::string& path, std::string entry, detail::Position here = WEFT_DETAIL_HERE) {
    Source source(detail::read_kernel_file(path, here), std::move(entry));
    source.kernel_.file = path;
    return source;
  }

  /// With one more option for the device's compiler, such as "-DTILE=16".
  [[nodiscard]] Source with_option(std::string option) const {
    Source source = *this;
    source.kernel_.options.push_back(std::move(option));
    return source;
  }

 private:
  friend class Foreign;

  detail::KernelText kernel_;
};

/// A step whose code Weft does not make. It has a version for the host, CUDA or OpenCL, or for several of them, all
/// with the same arguments.
class Foreign {
 public:
  /// `name` is for errors and reports.
  explicit Foreign(std::string name, detail::Position here = WEFT_DETAIL_HERE)
      : code_{std::move(name), {}}, position_(here) {}
  // Moving copies, so that it leaves the original whole.
  Foreign(const Foreign&) = default;
  Foreign& operator=(const Foreign&) = default;

  /// With a function of numbers and HostArrays.
  template <class F>
  [[nodiscard]] Foreign host(F function) const {
    return with(detail::Platform::Host, detail::version_of<HostArray>(std::move(function)));
  }

  /// With a function of a CudaStream, and then numbers and CudaArrays, which queues its work in that stream.
  template <class F>
  [[nodiscard]] Foreign cuda(F function) const {
    return with(detail::Platform::Cuda, detail::version_of<CudaArray, CudaStream>(std::move(function)));
  }

  /// With a function of an OpenClQueue, and then numbers and OpenClArrays, which queues its work in that queue.
  template <class F>
  [[nodiscard]] Foreign opencl(F function) const {
    return with(detail::Platform::OpenCl, detail::version_of<OpenClArray, OpenClQueue>(std::move(function)));
  }

  /// With an external kernel.
  [[nodiscard]] Foreign cuda(const Source& source) const { return with(detail::Platform::Cuda, source); }
  [[nodiscard]] Foreign opencl(const Source& source) const { return with(detail::Platform::OpenCl, source); }

  /// Adds the step to the running trace. An argument is a number, an Array, or comes from weft::out, weft::in_out or
  /// weft::local. Gives a value for each `out` and `in_out`: one by itself, several as a tuple.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    return call(nullptr, arguments...);
  }

  /// The same, with the work-items for the versions that are kernels. The grid's last axis is their first, or `x`.
  template <class... Arguments>
  auto operator()(const Grid& grid, const Arguments&... arguments) const {
    const std::array sizes{grid.sizes_[0], grid.sizes_[1], grid.sizes_[2],
                           grid.group_[0], grid.group_[1], grid.group_[2]};
    return call(sizes.data(), arguments...);
  }

 private:
  Foreign with(detail::Platform platform, detail::ForeignVersion version) const {
    Foreign step = *this;
    step.code_.versions[static_cast<std::size_t>(platform)] = std::move(version);
    return step;
  }

  Foreign with(detail::Platform platform, const Source& source) const {
    return with(platform, detail::ForeignVersion{source.kernel_, nullptr, nullptr, {}});
  }

  template <class... Arguments>
  auto call(const detail::Handle* grid, const Arguments&... arguments) const {
    using Results = decltype(std::tuple_cat(typename detail::ResultsOf<Arguments>::type{}...));
    [[maybe_unused]] const auto results = detail::wrap<detail::Plain<Results>>(
        detail::stage_foreign(code_, grid, {detail::foreign_operand(arguments)...}, position_));
    if constexpr (std::tuple_size_v<Results> == 1) {
      return std::get<0>(results);
    } else if constexpr (std::tuple_size_v<Results> != 0) {
      return results;
    }
  }

  detail::ForeignCode code_;
  detail::Position position_;
};

}  // namespace weft
