#pragma once

// Everything that the templates need from libweft.so. Not for direct use.

#include <atomic>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <weft/detail/types.hpp>
#include <weft/error.hpp>
#include <weft/options.hpp>

namespace weft::detail {

/// A place in the user's source. Without a file, it stands for the place of the enclosing operation.
struct Position {
  const char* file = nullptr;
  int line = 0;
};

/// As a default argument, the position of the call.
#define WEFT_DETAIL_HERE \
  { __builtin_FILE(), __builtin_LINE() }

/// Throws weft::Error: "index 3 is out of bounds for size 3".
[[noreturn]] WEFT_API void fail_out_of_range(Position position, const char* what, std::int64_t value,
                                             const char* limit_name, std::int64_t limit);

/// Throws weft::Error: "a weft::Script is used after it was moved from".
[[noreturn]] WEFT_API void fail_moved_from(const char* what);

/// The state that the copies of a public class share. Moving the class away leaves none.
template <class State>
const std::shared_ptr<State>& unless_moved(const std::shared_ptr<State>& state, const char* what) {
  if (!state) fail_moved_from(what);
  return state;
}

// Tracing.

/// A constant, or a value of the trace that is running.
struct Handle {
  enum class Kind : std::uint8_t { Unset, Omitted, Constant, Traced };

  Kind kind = Kind::Unset;
  ScalarType type = ScalarType::Bool;  ///< Of a constant.
  std::uint32_t index = 0;             ///< In its trace.
  std::uint64_t bits = 0;              ///< The bytes of a constant, or the number of the trace.
};

/// A reference to a user's function, on handles.
struct Callback {
  Handle (*call)(void* function, const Handle* arguments) = nullptr;
  void* function = nullptr;
  const Type* result = nullptr;  ///< What the library converts its result to.
};

/// Those without a comment are the operations of the language, with their operands in the language's order.
enum class Operation : std::uint8_t {
  Convert,  ///< Only what every operation does: a conversion to Request::result.
  Tuple,
  Part,     ///< Request::option says which.
  Apply,    ///< The ScalarOp in Request::option, after C++'s promotions.
  Call,     ///< Of a stencil's `at`, or of a recursive function from inside.
  Recurse,  ///< Defines a recursive function, which the callback gets first, and calls it.
  Size,     ///< Along the axis in Request::option.
  Slice,
  Index,
  Literal,
  Shape,
  Iota,
  Replicate,
  Generate,
  Map,
  Mapi,
  Zip,
  Unzip,
  Along,
  Gather,
  Update,
  Concat,
  Reverse,
  Rotate,
  Transpose,
  Flatten,
  Reshape,
  Stencil,  ///< With the EdgeRule in Request::option, and the value to fill with as a second operand.
  Reduce,
  ReduceComm,
  Scan,
  Exscan,
  Fold,
  Traverse,
  Sum,
  Product,
  Mean,
  Any,
  All,
  Min,
  Max,
  Argmin,
  Argmax,
  Count,
  Dot,
  Matmul,
  Filter,
  Partition,
  FlatMap,
  Scatter,
  ScatterUnique,
  Histogram,
  SegmentedReduce,
  SegmentedScan,
  Sort,
  Argsort,
  SortBy,
  SortWith,
  Unique,
  GroupBy,
  SearchSorted,
  Uniform,
  Normal,
  IfElse,
  ForLoop,
  WhileLoop,
  Assert,
  Trace,
  ExpectTrips,
  On,

  // Variables and work-group kernels. An axis, or the ScalarOp of an Atomic, is in Request::option.
  Declare,
  Assign,
  GroupsOfGrid,  ///< Of three sizes for the grid and three for its groups, of which some are omitted.
  Launch,        ///< Of the same, and the arrays. The callback gets a handle for each array.
  GlobalId,
  LocalId,
  GroupId,
  GridSize,
  GroupSize,
  GroupCount,
  InGrid,
  LocalArray,  ///< Of elements of the type Request::result.
  MutableSize,
  Load,
  Store,  ///< Of a value that a Load gave, and the one to put in its place.
  Atomic,
  Barrier,
};

enum class EdgeRule : std::uint8_t { Wrap, Clamp, Mirror, Fill };

struct Request {
  Operation operation{};
  Position position{};
  Callback first{};
  Callback second{};
  int option = 0;
  std::string_view text{};
  const Type* result = nullptr;  ///< If given, the result is converted to it, part by part.
};

/// Adds an operation to the trace that is running on this thread.
WEFT_API Handle stage(const Request& request, std::initializer_list<Handle> operands);

// Data.

WEFT_API void retain(void* storage) noexcept;
WEFT_API void release(void* storage) noexcept;
WEFT_API void fetch(void* storage, const void* data, std::size_t bytes);

/// One reference to an array of scalars that Weft owns.
struct Block {
  Block() = default;
  Block(const Block& other) : storage(other.storage), data(other.data), unfetched(other.bytes_to_fetch()) {
    if (storage != nullptr) retain(storage);
  }
  Block(Block&& other) noexcept
      : storage(std::exchange(other.storage, nullptr)),
        data(std::exchange(other.data, nullptr)),
        unfetched(other.bytes_to_fetch()) {
    other.unfetched.store(0, std::memory_order_relaxed);
  }
  Block& operator=(Block other) noexcept {
    std::swap(storage, other.storage);
    std::swap(data, other.data);
    unfetched.store(other.bytes_to_fetch(), std::memory_order_relaxed);
    return *this;
  }
  ~Block() {
    if (storage != nullptr) release(storage);
  }

  std::size_t bytes_to_fetch() const { return unfetched.load(std::memory_order_acquire); }
  /// `data`, for reading.
  const void* on_host() const {
    if (const std::size_t bytes = bytes_to_fetch(); bytes > 0) [[unlikely]] {
      fetch(storage, data, bytes);
      unfetched.store(0, std::memory_order_release);
    }
    return data;
  }

  void* storage = nullptr;  ///< Null if `data` is only borrowed.
  const void* data = nullptr;
  mutable std::atomic<std::size_t> unfetched{0};  ///< The bytes at `data`, while they may be on a device alone.
};

/// Uninitialised, and writable until it is shared.
WEFT_API Block allocate(std::size_t bytes, Position position);

constexpr std::int64_t kUnknownCount = -1;

/// Throws weft::Error unless `available` elements at `data` can be seen in this shape.
WEFT_API void check_borrow(const void* data, std::size_t element_bytes, std::int64_t available,
                           const std::int64_t* sizes, int rank, Position position);

inline constexpr int kMaxRank = 12;

/// One scalar or one run of memory of an argument or result. The library takes the blocks of arguments.
struct Slot {
  Block block;
  std::uint64_t scalar;  ///< Its bytes, from the first.
  std::array<std::int64_t, kMaxRank> sizes;
};

/// Makes data a constant of the running trace, copying what is only borrowed.
WEFT_API Handle capture(const Type& type, Slot* slots, Position position);

WEFT_API void read_npy(const std::string& path, const Type& type, Slot& slot);
WEFT_API void write_npy(const std::string& path, const Type& type, Slot& slot);

// Running.

/// A function traced for one signature.
class Specialisation;

WEFT_API void run(const Specialisation& specialisation, Slot* arguments, Slot* results);
WEFT_API std::string listing(const Specialisation& specialisation, Listing stage);

/// The specialisations of one jit function. Copies share them.
class Cache {
 public:
  WEFT_API Cache(const Options& options, Position position);

  /// `parameters` is a tuple type that outlives the cache. The first time, traces `function`.
  WEFT_API const Specialisation& find(const Type& parameters, const Callback& function) const;
  WEFT_API Statistics statistics() const;
  void check_not_moved() const { unless_moved(state_, "a jit function"); }

 private:
  class State;
  State& state() const;

  std::shared_ptr<State> state_;
};

// Programs in `.weft` files.

class ParsedScript;
class ScriptEntry;

/// A C++ function under a name of a script.
struct NamedFunction {
  std::string name;
  const Type* parameters = nullptr;  ///< A tuple.
  Callback callback;
  std::shared_ptr<void> owner;  ///< Of the callback's function.
};

WEFT_API std::shared_ptr<const ParsedScript> load_script(const std::string& path,
                                                         const std::vector<NamedFunction>& functions);
WEFT_API std::vector<std::string> entry_names(const ParsedScript& script);
WEFT_API std::shared_ptr<const ScriptEntry> find_entry(const ParsedScript& script, std::string_view name);
WEFT_API Handle stage_entry(const ScriptEntry& entry, std::initializer_list<Handle> arguments, const Type& result,
                            Position position);

}  // namespace weft::detail
