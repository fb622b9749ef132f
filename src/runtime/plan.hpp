#pragma once

#include <cstdint>
#include <vector>

#include "runtime/cost_formula.hpp"
#include "support/message.hpp"
#include "support/scalar.hpp"

namespace weft {
struct ForeignCall;
}

namespace weft::runtime {

/// A place in a function's frame, for a scalar or for a reference to storage.
using Register = std::int32_t;

/// Operands are in brackets. An index or a count is in elements of Instruction::type.
enum class Opcode : std::uint8_t {
  Compute,    ///< [operands of op] -> value
  Move,       ///< [value] -> value. Storage leaves the operand.
  Jump,       ///< To `target`.
  JumpIfNot,  ///< [condition]
  Check,      ///< [condition, details...]
  Trace,      ///< [details...]
  Load,       ///< [storage, index] -> value
  Store,      ///< [storage, index, value]
  Copy,       ///< [to, index, from, index, count]
  Sort,       ///< [to, from, index, count], counted as the kernel `target`.

  SortOrder,  ///< The same, but `to` gets positions.
  Allocate,   ///< [sizes...] -> storage
  Shrink,     ///< [storage, count]: the rest is no longer needed.
  Retain,     ///< [storage] -> storage
  Release,    ///< [storage]
  IsUnique,   ///< [storage] -> Bool
  Threads,    ///< [] -> how many there are
  Launch,     ///< [count, chunk size, arguments...] -> results of the kernel `target`
  /// [arguments...] -> results of the function `target`. Storage leaves the arguments. A `message` that is not -1 names
  /// the device to which the call is held.
  Call,
  Fork,     ///< The next `target` instructions are Calls, and may run at once.
  Foreign,  ///< [count, the values of each...] of that many foreign kernels from `target` on, which may run at once.
  Return,   ///< [results...]

  // For devices. Counts of bytes are F64 where they could overflow.
  /// [F64 bytes that a device must hold at once, F64 bytes of the largest array among those, F64 bytes of all arrays]
  /// -> kOnHost, kOnOneDevice or kOnSeveralDevices, for the step `target`. Opcodes that take it as their `device` are
  /// for the device so chosen. The next JumpIfNot parts the way for devices from the way for the host.
  Place,
  Extent,     ///< [storage] -> how many elements it has, all of which a device needs room for.
  GroupSize,  ///< [device] -> the size of its groups in the step `target`
  /// [device, count, F64 bytes that stay, F64 bytes for each index, F64 the most of those in one array] -> `count` if
  /// all fits the device at once. Otherwise a number of indices, at least 1, of which two pieces fit beside what stays.
  PieceLength,
  /// [storage, index, count, is a piece, is overwritten] -> storage. Unless it is a piece, just another reference.
  /// Otherwise storage of its own for those elements, which need not travel to a device if they are to be overwritten.
  OpenWindow,
  CloseWindow,  ///< [window]: releases it. What kernels wrote to a piece starts on its way to the whole.
  /// [device, groups, bytes of each group's Exchange, Arrays and Scratch spaces, arguments...] of the kernel `target`.
  /// With no groups it does nothing. It does not wait for the kernel, unless that has a heap: it then runs again with a
  /// larger one until that is enough, so it must not overwrite what it reads.
  Dispatch,
};

constexpr std::int64_t kOnHost = -1;
constexpr std::int64_t kOnOneDevice = 0;
constexpr std::int64_t kOnSeveralDevices = 1;  ///< Each takes some of the pieces.

struct Instruction {
  Opcode opcode = Opcode::Return;
  ScalarOp op = ScalarOp::Add;
  ScalarType type = ScalarType::I64;  ///< Of the last operand of a Compute, or of the elements in storage.
  ScalarType result_type = ScalarType::I64;
  std::int32_t target = 0;
  std::int32_t message = 0;
  std::vector<Register> operands;
  std::vector<Register> results;
};

struct PlanFunction {
  /// The first registers hold the parameters, and the last these constants.
  std::int32_t registers = 0;
  std::vector<std::uint64_t> constants;
  std::vector<Instruction> instructions;
};

/// How a value passes to or from a kernel.
enum class Passing : std::uint8_t {
  Scalar,
  SharedStorage,   ///< The kernel only reads it.
  WrittenStorage,  ///< The plan keeps it, and the kernel writes some or all of it.
  OwnedStorage,
};

struct KernelSignature {
  std::vector<Passing> arguments;
  std::vector<Passing> results;
  bool recursive = false;
  bool can_fail = false;
  bool allocates = false;    ///< So on a device it needs a heap.
  bool has_scratch = false;  ///< On a device: it uses the Scratch space.
  int group_size = 0;        ///< On a device, if the user chose it.
  int step = -1;             ///< On a device: in Plan::steps.
  SitePtr site;
  CostFormula cost;                            ///< Of one launch, over the operands of the Launch, Sort or Dispatch.
  std::shared_ptr<const ForeignCall> foreign;  ///< The user's code, if the kernel is a foreign step.
};

/// What a device must have to run the kernels of one operation.
struct Requirements {
  bool f64 = false;
  bool atomics64 = false;
  int arguments = 0;        ///< The most that one of the kernels has, without the hidden ones.
  int group_size = 0;       ///< If the user chose it.
  bool is_tangled = false;  ///< A kernel has barriers beside a `while` loop, or in a loop that it may leave early.
};

struct ResultType {
  ScalarType element;
  int rank;
};

/// A compiled program, but for the code of its kernels. It is plain data, and knows neither the IR nor any device.
///
/// An array passes to and from a function as (storage, offset, sizes...).
struct Plan {
  std::vector<PlanFunction> functions;  ///< The first is the entry point.
  std::vector<KernelSignature> kernels;
  std::vector<Message> messages;
  std::vector<ResultType> results;
  std::vector<Requirements> steps;

  /// Throws the Error of a message.
  [[noreturn]] void fail(std::int64_t number, const std::uint64_t* details) const {
    const Message& message = messages.at(number);
    fail_at(message.site, message.text(details));
  }
};

}  // namespace weft::runtime
