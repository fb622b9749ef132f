#include "ir/fold.hpp"

#include <algorithm>
#include <cmath>

#include "support/lists.hpp"

namespace weft::ir {

using enum ScalarOp;

namespace {

/// Whether the second integer type holds every value of the first.
bool keeps_value(ScalarType from, ScalarType to) {
  return is_integer(from) && is_integer(to) && byte_size(from) < byte_size(to) && (is_signed(to) || is_unsigned(from));
}

class Folder {
 public:
  Folder(Builder& builder, ScalarOp op, ScalarType result, const Ids& operands)
      : builder_(builder), op_(op), result_(result), operands_(operands), x_(operands.front()), y_(operands.back()) {}

  Id run() {
    if (std::all_of(operands_.begin(), operands_.end(), [&](Id id) { return is_constant(id); })) {
      return builder_.constant(evaluate(op_, result_, mapped(operands_, [&](Id id) { return builder_[id].constant; })));
    }
    if (op_ == Select) return select(operands_[0], operands_[1], operands_[2]);
    if (op_ == Cast && is(x_, Cast) && keeps_value(builder_.type(operand(x_, 0)).element, type()))
      return builder_.cast(result_, operand(x_, 0));
    if (op_ == Cast || op_ == Bitcast) return type() == result_ ? x_ : Id::None;
    if ((op_ == Not || op_ == Neg) && is(x_, op_)) return operand(x_, 0);
    if ((op_ == Min || op_ == Max) && x_ == y_) return x_;
    if (operands_.size() != 2) return Id::None;
    if (is_float(type())) return float_identity();
    if (x_ == y_) return same_operands();
    if (const Id folded = size_identity(); folded != Id::None) return folded;
    return is_constant(y_) ? constant_on_the_right() : cancellation();
  }

 private:
  ScalarType type() const { return builder_.type(x_).element; }
  bool is_constant(Id id) const { return builder_[id].kind == Kind::Constant; }
  bool is(Id id, ScalarOp op) const { return builder_[id].kind == Kind::Scalar && builder_[id].op == op; }
  Id operand(Id id, int which) const { return builder_[id].operands[which]; }
  Id number(std::int64_t value) { return builder_.constant(Scalar::of_int(type(), value)); }
  bool equals(Id id, std::int64_t value) const {
    return is_constant(id) && builder_[id].constant == Scalar::of_int(builder_.type(id).element, value);
  }

  Id select(Id condition, Id yes, Id no) {
    if (is_constant(condition)) return equals(condition, 1) ? yes : no;
    if (yes == no) return yes;
    if (is(condition, Not)) return builder_.scalar(Select, {operand(condition, 0), no, yes});
    if (result_ != ScalarType::Bool) return Id::None;
    if (equals(no, 0)) return builder_.scalar(And, {condition, yes});
    if (equals(yes, 1)) return builder_.scalar(Or, {condition, no});
    return Id::None;
  }

  Id float_identity() {
    if (!is_constant(y_)) return Id::None;
    if ((op_ == Mul || op_ == Div || op_ == Pow) && equals(y_, 1)) return x_;
    if (op_ == Sub && equals(y_, 0)) return x_;
    if (op_ == Pow && equals(y_, 2)) return builder_.scalar(Mul, {x_, x_});
    int exponent = 0;
    const double divisor = builder_[y_].constant.as_float();
    const bool exact_reciprocal = std::fabs(std::frexp(divisor, &exponent)) == 0.5 && std::abs(exponent) < 100;
    if (op_ != Div || !exact_reciprocal) return Id::None;
    return builder_.scalar(Mul, {x_, builder_.constant(Scalar::of_float(type(), 1 / divisor))});
  }

  Id same_operands() {
    if (op_ == And || op_ == Or) return x_;
    if (op_ == Sub || op_ == Xor) return number(0);
    return is_predicate(op_) ? builder_.boolean(op_ == Eq || op_ == Le) : Id::None;
  }

  Id size_identity() {
    if (type() != ScalarType::I64) return Id::None;
    if (op_ == Le && equals(x_, 0) && builder_.is_known_size(y_)) return builder_.boolean(true);
    if (op_ == Max && equals(y_, 0) && builder_.is_known_size(x_)) return x_;
    return Id::None;
  }

  Id constant_on_the_right() {
    const bool zero = equals(y_, 0);
    const bool one = equals(y_, 1);
    switch (op_) {
      case Sub: return builder_.scalar(Add, {x_, builder_.scalar(Neg, {y_})});
      case Add: return zero ? x_ : merged_constants();
      case Mul: return zero ? y_ : one ? x_ : merged_constants();
      case And: return zero ? y_ : equals(y_, -1) ? x_ : Id::None;
      case Or: return zero ? x_ : equals(y_, -1) ? y_ : Id::None;
      case Xor:
      case Shl:
      case Shr: return zero ? x_ : Id::None;
      case Div:
      case FloorDiv: return one ? x_ : Id::None;
      case Rem:
      case FloorMod: return one ? number(0) : Id::None;
      case Pow: return one ? x_ : equals(y_, 2) ? builder_.scalar(Mul, {x_, x_}) : Id::None;
      default: return Id::None;
    }
  }

  /// (x + 1) + 2 is x + 3.
  Id merged_constants() {
    if (!is(x_, op_) || !is_constant(operand(x_, 1))) return Id::None;
    return builder_.scalar(op_, {operand(x_, 0), builder_.scalar(op_, {operand(x_, 1), y_})});
  }

  /// (a + b) - a is b, and (a - b) + b is a.
  Id cancellation() {
    if (op_ == Sub && is(x_, Add) && operand(x_, 0) == y_) return operand(x_, 1);
    if (op_ == Sub && is(x_, Add) && operand(x_, 1) == y_) return operand(x_, 0);
    if (op_ == Add && is(x_, Sub) && operand(x_, 1) == y_) return operand(x_, 0);
    if (op_ == Add && is(y_, Sub) && operand(y_, 1) == x_) return operand(y_, 0);
    return Id::None;
  }

  Builder& builder_;
  ScalarOp op_;
  ScalarType result_;
  const Ids& operands_;
  Id x_;
  Id y_;
};

}  // namespace

Id fold(Builder& builder, ScalarOp op, ScalarType result, const Ids& operands) {
  return Folder(builder, op, result, operands).run();
}

}  // namespace weft::ir
