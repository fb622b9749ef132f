#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "support/message.hpp"
#include "support/scalar_op.hpp"

namespace weft {
struct ForeignCall;
}

/// The loop-nest form: plain loops over flat storage, with explicit allocation. Plans and kernels are both made from
/// it.
namespace weft::nest {

enum class Id : std::int32_t { None = -1 };
using Ids = std::vector<Id>;

struct Value {
  ScalarType type = ScalarType::I64;  ///< For storage, that of its elements.
  bool is_storage = false;
  std::optional<Scalar> constant;
};

/// Each statement defines its results once. Only variables change.
///
/// A storage value is one reference. Release ends it; Assign, Read, Call and Yield move it.
enum class Kind : std::uint8_t {
  Compute,  ///< [operands of op] -> value
  Declare,  ///< [] or [first value] -> variable
  Read,     ///< [variable] -> value
  Assign,   ///< [variable, value]
  Check,    ///< [condition, details...]: fails with `message` unless the condition holds.
  Trace,    ///< [details...]

  Load,      ///< [storage, index] -> value
  Store,     ///< [storage, index, value]
  Prefetch,  ///< [storage, index, lane]: a hint, at any index. With a `jam`, it serves that many trips.
  Copy,      ///< [to, index, from, index, count]. In plans only; kernels use a loop.
  Sort,      ///< [to, from, index, count]: sorted elements, or with `gives_order` their positions.
  Allocate,  ///< [sizes...] -> storage, or fails with `message`.
  Scratch,   ///< As Allocate, but never released: the next run of the statement uses the same bytes.
  Retain,    ///< [storage] -> another reference
  Release,   ///< [storage]
  IsUnique,  ///< [storage] -> whether it may be written

  If,        ///< [condition] {then} {else}
  For,       ///< [begin, end] -> counter {body}, and for a reduction {combine}
  Loop,      ///< {body}, which has one Continue among its own statements.
  Continue,  ///< [condition]: leaves the Loop unless it holds.
  Call,      ///< [arguments...] -> results of the function `callee`
  Yield,     ///< [values...]: the results of a function, or of a combine block.

  // These stand directly in a parallel For, and carry the order of its trips.
  Fold,    ///< [elements...] -> (prefixes before..., prefixes after...) {combine}
  Append,  ///< [storage, index, keep, value]: stores kept values from the index on, and may spoil kAppendSlack more.
  Tally,   ///< [keep] -> how many values were kept

  // In a kernel that runs in chunks: [chunk]. What stands between the two happens in chunk order.
  AwaitTurn,
  PassTurn,

  // In plans only.
  Launch,   ///< [count, chunk size, arguments...] -> results of the kernel `callee`
  Fork,     ///< {Calls}, which may run at once.
  Shrink,   ///< [storage, count]: the rest is no longer needed.
  Threads,  ///< [] -> how many there are
  Foreign,  ///< [count, the values of each...] of that many foreign kernels from `callee` on, which may run at once.

  // In plans for devices only. The opcodes of the same names say more.
  Place,        ///< [bytes at once, of the largest array, in all] -> a device for the step `callee`, or -1
  GroupSize,    ///< [device] -> the size of its groups
  PieceLength,  ///< [device, count, bytes that stay, bytes for each index, the most of those in one array] -> length
  Extent,       ///< [storage] -> how many elements it has
  OpenWindow,   ///< [storage, index, count, is a piece, is overwritten] -> storage
  CloseWindow,  ///< [window]
  Dispatch,     ///< [device, groups, bytes of Exchange, of Arrays, of Scratch, arguments...] of the kernel `callee`

  // In device kernels only, except that the CPU has Atomics too.
  Carve,    ///< [offset in bytes], or in Private a constant [count] -> storage in `space`. It is never in a variable.
  Barrier,  ///< Waits for the group, and for its stores to every space and to arguments.
  Guard,    ///< {body} -> whether it ran to its end. A failure inside leaves the Guard instead of the kernel.
  Stop,     ///< [condition]: ends the work-item if it holds, since a failure has been recorded.
  Atomic,   ///< [storage, index, value] {combine} -> optionally the old element. `params` are (old, value).
  HasScratch,  ///< [] -> whether the device had room for the Scratch space.
};

/// The memory that a device kernel has besides its arguments and its heap.
enum class Space : std::uint8_t {
  Private,   ///< A work-item's own.
  Exchange,  ///< A group's, for tiles and partial results. In local memory unless that is too small.
  Arrays,    ///< A group's, for the arrays that it makes. The first to leave local memory.
  Scratch,   ///< A group's, in global memory.
};

constexpr int kAppendSlack = 64;

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  Kind kind = Kind::Compute;
  Ids operands;
  Ids results;
  std::vector<Block> blocks;
  ScalarOp op = ScalarOp::Add;
  int message = -1;
  int callee = -1;
  bool gives_order = false;

  // A reduction or Fold: its last block takes `params`, (left..., right...), and yields their combination.
  Ids accumulators;  ///< Variables. The body of a reduction updates them itself, in any order.
  Ids neutrals;
  Ids params;

  // For.
  std::int64_t step = 1;
  bool parallel = false;  ///< Trips are independent, but for its accumulators, Fold and Append.
  int lanes = 1;          ///< How many trips run at once.
  int tail_lanes = 0;     ///< The same for the last trips, under a mask. If 0, all trips run under a mask.
  int jam = 1;            ///< How many trips were interleaved in the body.
  /// For a loop over a part of a kernel's index space: 0 for its rows, 1 for the columns of a tile.
  int chunk_axis = -1;
  bool is_edge = false;  ///< It runs the few trips beside an interior.

  SitePtr site;

  /// Declare: after its loop nothing reads it, so a lane that has left the loop need not keep its value.
  bool dies_with_loop = false;
  /// Compute: it divides a linear function of a counter, which is neither negative nor near to wrapping.
  bool has_tame_dividend = false;
  /// Compute: another copy of this code uses the result twice and so cannot fuse it, and both must round alike.
  bool rounds_alone = false;
  /// Store: nothing reads the bytes soon, so if this Bool holds they may bypass the cache.
  Id streaming = Id::None;
  bool reads_total = false;      ///< Load, in a plan: of a reduction's total, which may lie on a device.
  Space space = Space::Private;  ///< Carve.
  bool unrolled = false;         ///< For, on a device: its bounds are constants once the size of a group is known.

  Block& body() { return blocks.front(); }
  const Block& body() const { return blocks.front(); }
  Id result() const { return results.front(); }
};

struct Function {
  Ids params;
  Block body;  ///< Ends in a Yield.
};

/// A function that a plan launches. Before its own parameters come (begin, end, chunk) of the chunk to run,
/// or on a device (work-item within its group, group, size of a group).
struct Kernel {
  static constexpr int kChunkParams = 3;

  Function function;
  Ids consumed;  ///< The storage parameters whose reference it takes over.
  SitePtr site;
  std::string description;

  bool on_device = false;
  int group_size = 0;       ///< On a device, if the user chose it. Otherwise the device does.
  std::string why_on_host;  ///< If a device was asked for, and none could ever run this.
  int step = -1;            ///< In Program::steps, if a Place decides whether it runs.

  std::shared_ptr<const ForeignCall> foreign;  ///< What runs in place of `function`, if Weft did not make the code.
};

/// What a device must have to run the kernels of one operation.
struct Step {
  bool needs_f64 = false;
  bool needs_atomics64 = false;
  int arguments = 0;  ///< The most that one of its kernels has.
};

/// The pieces in which a back end would like a kernel's work.
struct Granularity {
  int rows = 1;     ///< A chunk has a multiple of this many indices, so that vectors and register tiles are full.
  int columns = 1;  ///< The same for the second axis of a tile.
  bool tall_tiles = false;  ///< Work is shared down a column, so a tile should have many rows and few columns.
};

struct Program {
  std::deque<Value> values;
  std::vector<Message> messages;
  std::deque<Function> host_functions;    ///< The first is the entry point.
  std::deque<Function> kernel_functions;  ///< What a Call in a kernel names.
  std::deque<Kernel> kernels;
  std::vector<Step> steps;

  const Value& operator[](Id id) const { return values[static_cast<std::size_t>(id)]; }
  Id add(const Value& value) {
    values.push_back(value);
    return static_cast<Id>(values.size() - 1);
  }
  std::optional<std::int64_t> integer(Id id) const {
    const auto& constant = (*this)[id].constant;
    return constant ? std::optional(constant->as_int()) : std::nullopt;
  }
};

}  // namespace weft::nest
