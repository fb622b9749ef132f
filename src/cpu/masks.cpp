#include "cpu/masks.hpp"

#include "support/lists.hpp"

namespace weft::cpu {

Values Masks::pieces(Value vector) {
  const int lanes = code_.target().register_bits / bits_;
  if (Code::lanes_of(vector) <= lanes) return {vector};
  if (const auto known = made_of_.find(vector); known != made_of_.end() && Code::lanes_of(known->second[0]) == lanes)
    return known->second;
  Values parts;
  for (int first = 0; first < Code::lanes_of(vector); first += lanes)
    parts.push_back(code_.slice(vector, first, lanes));
  return parts;
}

Value Masks::from_pieces(const Values& parts) {
  const Value whole = code_.concatenate(parts);
  if (parts.size() > 1) made_of_[whole] = parts;
  return whole;
}

Value Masks::bitwise(LLVMOpcode opcode, Value x, Value y) {
  return by_register({x, y}, [&](const Values& sides) { return code_.binary(opcode, sides[0], sides[1]); });
}

Value Masks::by_register(const Values& operands, const std::function<Value(const Values&)>& work) {
  const std::vector<Values> parts = mapped(operands, [&](Value operand) { return pieces(operand); });
  Values results;
  for (std::size_t k = 0; k < parts[0].size(); ++k) {
    const Value result = work(mapped(parts, [&](const Values& part) { return part[k]; }));
    results.push_back(Code::bits_of(Code::type_of(result)) == 1 ? from_bools(result) : result);
  }
  return from_pieces(results);
}

Value Masks::to_bools(Value mask) {
  const Type type = Code::type_of(mask);
  return Code::bits_of(type) == 1 ? mask : code_.compare(LLVMIntSLT, mask, Code::zero(type));
}

Value Masks::compare(LLVMIntPredicate test, Value x, Value y) {
  return by_register({x, y}, [&](const Values& sides) { return code_.compare(test, sides[0], sides[1]); });
}

Value Masks::blend(Value mask, Value if_set, Value if_clear) {
  return by_register({mask, if_set, if_clear},
                     [&](const Values& in) { return code_.select(to_bools(in[0]), in[1], in[2]); });
}

Value Masks::folded(Value mask, LLVMOpcode opcode) {
  const Values parts = pieces(mask);
  Value total = parts[0];
  for (const Value part : drop(parts, 1)) total = code_.binary(opcode, total, part);
  return total;
}

Value Masks::bits(Value mask) {
  Value total = nullptr;
  int first = 0;
  for (const Value part : pieces(mask)) {
    const Value own = code_.resize(code_.mask_bits(to_bools(part)), 64, false);
    total = total == nullptr ? own : code_.bit_or(total, code_.binary(LLVMShl, own, code_.i64(first)));
    first += Code::lanes_of(part);
  }
  return total;
}

}  // namespace weft::cpu
