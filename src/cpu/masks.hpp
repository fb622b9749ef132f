#pragma once

#include <functional>
#include <unordered_map>

#include "cpu/code.hpp"

namespace weft::cpu {

/// Bools across lanes, held as integers that are 0 or -1 and as wide as the data beside them.
///
/// LLVM's own vectors of i1 are repacked into bytes whenever they are wider than a register or cross a block's border,
/// which on AVX2 costs more than the work they guard. So i1s exist only briefly, a register at a time. AVX-512 has
/// registers for them, and there the integers have one bit.
class Masks {
 public:
  explicit Masks(Code& code) : code_(code) {}

  void set_width(int bits) { bits_ = bits; }
  Type type(int lanes) const { return code_.int_type(lane_bits(), lanes); }
  Value full(int lanes) const { return Code::integer(type(lanes), -1); }

  /// Whether an instruction can leave its idle lanes unchanged, so that a blend is free.
  bool has_registers() const { return code_.target().isa == Isa::Avx512; }

  /// Applies `work` to a register's worth of lanes at a time. Vectors of i1 in its result become a mask.
  Value by_register(const Values& operands, const std::function<Value(const Values&)>& work);
  /// An i1 for each lane, for use inside by_register or off the hot path.
  Value to_bools(Value mask);
  Value from_bools(Value bools) { return code_.resize(bools, lane_bits(), true); }
  Value compare(LLVMIntPredicate test, Value x, Value y);
  Value blend(Value mask, Value if_set, Value if_clear);

  Value both(Value x, Value y) { return bitwise(LLVMAnd, x, y); }
  Value either(Value x, Value y) { return bitwise(LLVMOr, x, y); }
  Value negated(Value mask) { return bitwise(LLVMXor, mask, full(Code::lanes_of(mask))); }

  /// A vector as registers, and back. A mask that crosses a block's border must do so in pieces, or LLVM packs it.
  Values pieces(Value vector);
  Value from_pieces(const Values& parts);

  Value any(Value mask) { return code_.any(to_bools(folded(mask, LLVMOr))); }
  Value all(Value mask) { return code_.all(to_bools(folded(mask, LLVMAnd))); }
  /// An i64 with a bit for each lane, the first lane lowest.
  Value bits(Value mask);
  Value first_lane(Value mask) { return code_.intrinsic("llvm.cttz", {bits(mask), code_.boolean(false)}); }

 private:
  int lane_bits() const { return has_registers() ? 1 : bits_; }
  Value bitwise(LLVMOpcode opcode, Value x, Value y);
  Value folded(Value mask, LLVMOpcode opcode);

  Code& code_;
  int bits_ = 32;
  std::unordered_map<Value, Values> made_of_;
};

}  // namespace weft::cpu
