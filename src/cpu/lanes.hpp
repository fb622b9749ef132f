#pragma once

#include <functional>
#include <span>

#include "cpu/code.hpp"

/// Shorthand for writing arithmetic that is the same on every lane.
namespace weft::cpu {

/// A value with its Code, so that formulas read as formulas. A number beside one becomes a constant of its type.
class Lanes {
 public:
  Lanes(Code& code, Value value) : code_(&code), value_(value) {}

  operator Value() const { return value_; }  // NOLINT(google-explicit-constructor)
  Code& code() const { return *code_; }
  Type type() const { return Code::type_of(value_); }
  int count() const { return Code::lanes_of(value_); }
  int width() const { return Code::bits_of(type()); }
  Lanes with(Value value) const { return {*code_, value}; }

  Lanes integer(std::int64_t value) const { return with(Code::integer(type(), value)); }
  Lanes real(double value) const { return with(Code::real(type(), value)); }

  Lanes apply(LLVMOpcode opcode, Value other) const { return with(code_->binary(opcode, value_, other)); }
  Lanes operator+(Lanes other) const { return with(code_->add(value_, other)); }
  Lanes operator-(Lanes other) const { return with(code_->sub(value_, other)); }
  Lanes operator*(Lanes other) const { return with(code_->mul(value_, other)); }
  /// Of floats.
  Lanes operator/(Lanes other) const { return apply(LLVMFDiv, other); }
  Lanes operator&(Lanes other) const { return apply(LLVMAnd, other); }
  Lanes operator|(Lanes other) const { return apply(LLVMOr, other); }
  Lanes operator^(Lanes other) const { return apply(LLVMXor, other); }
  Lanes operator<<(int count) const { return apply(LLVMShl, integer(count)); }
  /// Shifts zeros in.
  Lanes operator>>(int count) const { return apply(LLVMLShr, integer(count)); }
  Lanes operator-() const;

  Lanes is(LLVMIntPredicate test, Lanes other) const { return with(code_->compare(test, value_, other)); }
  Lanes is(LLVMIntPredicate test, std::int64_t other) const { return is(test, integer(other)); }
  Lanes is(LLVMRealPredicate test, Lanes other) const { return with(code_->compare(test, value_, other)); }
  Lanes is(LLVMRealPredicate test, double other) const { return is(test, real(other)); }
  /// Of a mask.
  Lanes choose(Lanes if_true, Lanes if_false) const { return with(code_->select(value_, if_true, if_false)); }

  /// An intrinsic with this as its first argument.
  Lanes call(std::string_view intrinsic) const { return with(code_->intrinsic(intrinsic, {value_})); }
  Lanes call(std::string_view intrinsic, Value second) const {
    return with(code_->intrinsic(intrinsic, {value_, second}));
  }

  Lanes convert(LLVMOpcode opcode, ScalarType to) const {
    return with(code_->convert(opcode, value_, code_->type(to, count())));
  }
  Lanes resize(int bits, bool is_signed) const { return with(code_->resize(value_, bits, is_signed)); }
  Lanes as_bits() const { return with(code_->bitcast(value_, code_->int_type(width(), count()))); }
  Lanes as_float() const { return convert(LLVMBitCast, float_type()); }
  /// The float type of this width.
  ScalarType float_type() const { return width() == 32 ? ScalarType::F32 : ScalarType::F64; }

  /// These two keep a NaN, and are one instruction.
  Lanes at_least(double bound) const { return real(bound).is(LLVMRealOGT, *this).choose(real(bound), *this); }
  Lanes at_most(double bound) const { return real(bound).is(LLVMRealOLT, *this).choose(real(bound), *this); }

 private:
  Code* code_;
  Value value_;
};

/// a * b + c, fused where the target can.
Lanes multiply_add(Lanes a, Lanes b, Lanes c);
/// coefficients[0] + coefficients[1] * x + ...
Lanes polynomial(Lanes x, std::span<const double> coefficients);
/// By squaring. The exponent is at least 1.
Lanes constant_power(Lanes base, std::uint64_t exponent);

using LaneFunction = std::function<Value(const Values&)>;

/// Applies a function of scalars to each lane, in a loop. The operands and the result have one type.
Lanes lane_by_lane(Code& code, const Values& operands, const LaneFunction& function);
/// Applies a function of vectors of `lanes` lanes, to operands that may have more or fewer.
Lanes piece_by_piece(Code& code, const Values& operands, int lanes, const LaneFunction& function);
/// `usual`, but `mend()` in the lanes where `rare` holds. That code runs only if there are any.
Lanes mend_lanes(Lanes usual, Lanes rare, const std::function<Lanes()>& mend);

}  // namespace weft::cpu
