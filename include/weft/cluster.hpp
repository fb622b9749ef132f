#pragma once

// One function on many processes. <weft/mpi.hpp> makes a Communicator, and docs/clusters.md has the rest.

#include <concepts>
#include <functional>
#include <weft/detail/transport.hpp>
#include <weft/jit.hpp>

namespace weft {

/// Where a process's block lies along the outer axis of the whole array.
struct Rows {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t total = 0;  ///< Over all processes.

  std::int64_t count() const { return end - begin; }
};

namespace detail {

class Cluster;
class DistributedCache;

WEFT_API std::shared_ptr<Cluster> make_cluster(std::unique_ptr<Transport> transport);
WEFT_API const Seat& seat_of(const Cluster& cluster);
WEFT_API std::int64_t bytes_sent(const Cluster& cluster);
WEFT_API Rows block_of(const Cluster& cluster, std::int64_t total, Position position);
WEFT_API Rows locate(Cluster& cluster, std::int64_t count);
WEFT_API void together(Cluster& cluster, const std::function<void()>& work);

struct DistributedCall {
  const Type& parameters;
  Callback function;
  std::initializer_list<bool> is_whole;  ///< For each argument.
  bool gathers_results;
};

WEFT_API std::shared_ptr<DistributedCache> make_cache(std::shared_ptr<Cluster> cluster, const Options& options,
                                                      Position position);
WEFT_API void run(DistributedCache& cache, const DistributedCall& call, Slot* arguments, Slot* results);
WEFT_API Statistics statistics(const DistributedCache& cache);

template <class T>
struct Whole {
  T value;
};
template <class T>
inline constexpr bool kIsWhole = false;
template <class T>
inline constexpr bool kIsWhole<Whole<T>> = true;

template <class T>
const auto& unmarked(const T& argument) {
  if constexpr (kIsWhole<T>) {
    return argument.value;
  } else {
    return argument;
  }
}

}  // namespace detail

/// Marks an argument of a distributed function that every process has all of. Numbers need no mark.
template <class T>
detail::Whole<T> whole(T&& argument) {
  return {std::forward<T>(argument)};
}

/// The processes that run distributed functions. They all make the same calls, in the same order. Copies are the same
/// communicator.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<detail::Transport> transport)
      : cluster_(detail::make_cluster(std::move(transport))) {}

  int rank() const { return detail::seat_of(*cluster()).rank; }
  int size() const { return detail::seat_of(*cluster()).size; }
  /// By this process, so far.
  std::int64_t bytes_sent() const { return detail::bytes_sent(*cluster()); }

  /// This process's even share of so many rows. Results are split in this way, and arguments move least if they are.
  Rows block_of(std::int64_t total, detail::Position here = WEFT_DETAIL_HERE) const {
    return detail::block_of(*cluster(), total, here);
  }
  /// Where a block lies, which all processes ask together.
  template <int Rank>
  Rows locate(const detail::Extents<Rank>& block) const {
    return detail::locate(*cluster(), block.extents()[0]);
  }

  /// Runs the host's own code, such as reading a file, so that an exception on any process is one weft::Error on all.
  void together(const std::function<void()>& work) const { detail::together(*cluster(), work); }

 private:
  template <class F>
  friend class DistributedFunction;

  const std::shared_ptr<detail::Cluster>& cluster() const {
    return detail::unless_moved(cluster_, "a weft::Communicator");
  }

  std::shared_ptr<detail::Cluster> cluster_;
};

/// What weft::jit returns for a communicator. An array among the arguments is this process's block of rows, unless it
/// is marked weft::whole. Blocks follow one another in the order of the processes, and may be uneven or empty.
/// If a call fails on any process, it throws the same weft::Error on all.
template <class F>
class DistributedFunction {
 public:
  DistributedFunction(F function, Communicator communicator, const Options& options = {},
                      detail::Position here = WEFT_DETAIL_HERE)
      : function_(std::move(function)),
        communicator_(std::move(communicator)),
        cache_(detail::make_cache(communicator_.cluster(), options, here)) {}

  /// Returns this process's block of each array. Numbers are the same on all processes.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    return call(false, {detail::kIsWhole<Arguments>...}, std::index_sequence_for<Arguments...>{},
                detail::unmarked(arguments)...);
  }

  /// The same, but every process gets the whole of each array.
  template <class... Arguments>
  auto gathered(const Arguments&... arguments) const {
    return call(true, {detail::kIsWhole<Arguments>...}, std::index_sequence_for<Arguments...>{},
                detail::unmarked(arguments)...);
  }

  const Communicator& communicator() const { return communicator_; }
  /// Of this process.
  Statistics statistics() const { return detail::statistics(cache()); }

 private:
  template <std::size_t... I, class... Arguments>
  auto call(bool gathers_results, std::initializer_list<bool> is_whole, std::index_sequence<I...> /*order*/,
            const Arguments&... arguments) const {
    static_assert(!(detail::kHasPlaceholder<Arguments> || ...),
                  "A distributed function takes real data. Inside a trace, call the plain function.");
    using Call = detail::HostCall<F, std::index_sequence<I...>, Arguments...>;
    detail::Slots<typename Call::Parameters> inputs;
    detail::Slots<typename Call::Result> outputs;
    detail::run(cache(), {detail::kType<typename Call::Parameters>, Call::traced(function_), is_whole, gathers_results},
                inputs.pack(detail::as_parameter<typename Call::template Parameter<I>>(arguments)...), outputs.data());
    return outputs.unpack();
  }

  detail::DistributedCache& cache() const { return *detail::unless_moved(cache_, "a distributed function"); }

  F function_;
  Communicator communicator_;
  std::shared_ptr<detail::DistributedCache> cache_;
};

/// Makes a function on placeholders run on all processes of a communicator, with its large arrays split among them.
template <class F, std::same_as<Communicator> Processes>
DistributedFunction<F> jit(F function, const Processes& communicator, const Options& options = {},
                           detail::Position here = WEFT_DETAIL_HERE) {
  return DistributedFunction<F>(std::move(function), communicator, options, here);
}

}  // namespace weft
