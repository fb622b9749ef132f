#pragma once

#include <llvm-c/Core.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/target.hpp"
#include "support/scalar.hpp"

namespace weft::cpu {

using Value = LLVMValueRef;
using Type = LLVMTypeRef;
using Block = LLVMBasicBlockRef;
using Values = std::vector<Value>;
using Types = std::vector<Type>;

/// Whether a branch's condition is expected to hold.
enum class Odds : std::uint8_t { Unknown, Likely, Unlikely };

/// An LLVM module under construction, with the place where the next instruction goes.
///
/// A value of one lane is a plain scalar, never a vector of one. Instructions on constants fold, and none carries a
/// fast-math or no-wrap flag. For anything missing here, use LLVM's C API with builder().
class Code {
 public:
  explicit Code(Target target);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code();

  const Target& target() const { return target_; }
  LLVMContextRef context() const { return context_; }
  LLVMModuleRef module() const { return module_; }
  LLVMBuilderRef builder() const { return builder_; }

  // Types.
  /// A Bool is an i1.
  Type type(ScalarType element, int lanes = 1) const;
  /// A Bool is an i8.
  Type memory_type(ScalarType element, int lanes = 1) const;
  Type int_type(int bits, int lanes = 1) const;
  Type pointer_type(int lanes = 1) const;
  Type void_type() const;
  Type struct_type(const Types& members) const;
  static Type with_lanes(Type type, int lanes);
  static Type type_of(Value value) { return LLVMTypeOf(value); }
  static Type element_of(Type type);
  static int lanes_of(Type type);
  static int lanes_of(Value value) { return lanes_of(type_of(value)); }
  /// The width of one lane, which is an integer or a float.
  static int bits_of(Type type);
  static bool is_float(Type type);

  // Constants. One of a vector type has the same value in every lane.
  Value constant(Scalar value, int lanes = 1) const;
  Value i64(std::int64_t value) const { return integer(int_type(64), value); }
  Value i32(std::int32_t value) const { return integer(int_type(32), value); }
  Value boolean(bool value, int lanes = 1) const { return integer(int_type(1, lanes), value ? 1 : 0); }
  static Value integer(Type type, std::int64_t value);
  static Value real(Type type, double value);
  static Value zero(Type type) { return LLVMConstNull(type); }
  /// The integers 0, step, 2 * step and so on across the lanes.
  static Value ramp(Type type, std::int64_t step = 1);
  /// The address of read-only bytes.
  Value constant_data(const void* bytes, std::size_t size, int alignment);
  /// The value of a constant that is the same in every lane.
  static std::optional<Scalar> constant_of(Value value, ScalarType type);

  // Functions and blocks.
  /// A function without a body yet. Only the one that is given to the JIT is visible outside the module.
  Value add_function(const std::string& name, Type result, const Types& parameters);
  /// Starts the body of `function`. To come back to an unfinished one, use continue_in.
  void begin_function(Value function);
  Value function() const { return LLVMGetBasicBlockParent(block()); }
  Value parameter(int position) const { return LLVMGetParam(function(), position); }
  Block add_block(const char* name = "");
  Block block() const { return LLVMGetInsertBlock(builder_); }
  void continue_in(Block block) { LLVMPositionBuilderAtEnd(builder_, block); }
  void jump(Block to) { LLVMBuildBr(builder_, to); }
  void branch(Value condition, Block if_true, Block if_false, Odds odds = Odds::Unknown);
  /// Null returns nothing.
  void ret(Value value = nullptr);
  struct Incoming {
    Value value;
    Block from;
  };
  Value phi(Type type, std::initializer_list<Incoming> incoming = {});
  static void add_incoming(Value phi, Value value, Block from) { LLVMAddIncoming(phi, &value, &from, 1); }

  // Calls.
  Value call(Value function, const Values& arguments);
  /// `name` is as "llvm.fma"; `overloads` are the types that LLVM would append to it.
  Value intrinsic(std::string_view name, const Types& overloads, const Values& arguments);
  /// One whose only overloaded type is that of its first argument.
  Value intrinsic(std::string_view name, const Values& arguments);
  /// A service of the runtime ("weft_allocate"), or a function of the C library.
  Value call_external(const std::string& symbol, Type result, const Values& arguments);
  /// One that touches no memory, so that LLVM may move, merge or drop the call.
  Value call_pure(const std::string& symbol, Type result, const Values& arguments);

  // Memory. An alignment of 0 is that of one lane.
  /// A slot in the current function's frame. One that is only loaded and stored whole ends up in registers.
  Value variable(Type type);
  Value stack_bytes(std::int64_t bytes, int alignment = 64);
  Value load(Type type, Value address, int alignment = 0);
  Value store(Value value, Value address, int alignment = 0);
  /// The address of base[index]. Either may be a vector. It may lie outside any object.
  Value element_address(Type element, Value base, Value index);
  Value byte_address(Value base, std::int64_t offset) { return element_address(int_type(8), base, i64(offset)); }
  /// Lanes whose mask is false touch no memory, and load as zero.
  Value masked_load(Type type, Value address, Value mask);
  void masked_store(Value value, Value address, Value mask);
  Value gather(Type type, Value addresses, Value mask);

  // Lanes.
  Value splat(Value scalar, int lanes);
  Value extract(Value vector, int lane);
  Value extract(Value vector, Value lane);
  Value insert(Value vector, Value scalar, int lane);
  /// Lane k of the result is lane picks[k] of `first` followed by `second`, which may be null. -1 is any value.
  Value shuffle(Value first, Value second, const std::vector<int>& picks);
  /// The same, with `pick(k)` for each of `lanes` lanes.
  Value permute(Value first, Value second, int lanes, const std::function<int(int)>& pick);
  Value slice(Value vector, int first, int lanes);
  /// The pieces have one type.
  Value concatenate(const Values& pieces);
  /// The first lane of each, then the second of each, and so on. They have one type.
  Value interleave(const Values& vectors);
  /// `vector` with the lanes of `part` at first, first + step and so on. A scalar goes to all of those.
  Value spread_over(Value vector, Value part, int first, int step);
  /// A mask as an integer with a bit for each lane, the first lane lowest.
  Value mask_bits(Value mask);
  Value any(Value mask);
  Value all(Value mask);

  // Plain instructions, on integers or floats as the operands are. See scalar_ops.hpp for the language's operations.
  Value add(Value a, Value b) { return binary(is_float(type_of(a)) ? LLVMFAdd : LLVMAdd, a, b); }
  Value sub(Value a, Value b) { return binary(is_float(type_of(a)) ? LLVMFSub : LLVMSub, a, b); }
  Value mul(Value a, Value b) { return binary(is_float(type_of(a)) ? LLVMFMul : LLVMMul, a, b); }
  Value bit_and(Value a, Value b) { return binary(LLVMAnd, a, b); }
  Value bit_or(Value a, Value b) { return binary(LLVMOr, a, b); }
  Value bit_not(Value a) { return LLVMBuildNot(builder_, a, ""); }
  Value binary(LLVMOpcode opcode, Value a, Value b) { return LLVMBuildBinOp(builder_, opcode, a, b, ""); }
  Value compare(LLVMIntPredicate test, Value a, Value b) { return LLVMBuildICmp(builder_, test, a, b, ""); }
  Value compare(LLVMRealPredicate test, Value a, Value b) { return LLVMBuildFCmp(builder_, test, a, b, ""); }
  Value select(Value condition, Value a, Value b) { return LLVMBuildSelect(builder_, condition, a, b, ""); }
  Value convert(LLVMOpcode opcode, Value value, Type to) { return LLVMBuildCast(builder_, opcode, value, to, ""); }
  Value bitcast(Value value, Type to) { return convert(LLVMBitCast, value, to); }
  /// Truncates or extends each lane of an integer.
  Value resize(Value value, int bits, bool is_signed);

 private:
  Value declare(const std::string& symbol, Type result, const Values& arguments);
  Value in_entry_block(Type type);
  void add_attribute(Value function, std::string_view name, std::uint64_t value = 0);
  void add_attribute(Value function, std::string_view name, std::string_view value);

  Target target_;
  LLVMContextRef context_;
  LLVMModuleRef module_;
  LLVMBuilderRef builder_;
};

}  // namespace weft::cpu
