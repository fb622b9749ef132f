// Values, and arithmetic on them.

#include <algorithm>
#include <bit>

#include "cpu/emitter.hpp"
#include "cpu/scalar_ops.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using enum ScalarOp;

Emitter::Emitted Emitter::get(Id id) {
  if (const auto& constant = program_[id].constant) return {code_.constant(*constant)};
  const auto found = values_.find(id);
  if (found == values_.end()) internal_fault("a kernel uses a value before defining it");
  return found->second;
}

Emitter::Emitteds Emitter::get(const nest::Ids& ids) {
  return mapped(ids, [&](Id id) { return get(id); });
}

Value Emitter::vector(const Emitted& value) {
  if (lanes_ == 1 || Code::lanes_of(value.value) > 1) return value.value;
  const bool is_bool = Code::type_of(value.value) == code_.int_type(1);
  const Value first = code_.splat(is_bool ? masks_.from_bools(value.value) : value.value, lanes_);
  if (value.stride == nullptr) return first;
  return code_.add(first, code_.mul(Code::ramp(Code::type_of(first)), code_.splat(value.stride, lanes_)));
}

Value Emitter::lane_of(const Emitted& value, Value lane) {
  if (value.narrow != nullptr) return code_.add(value.base, code_.resize(code_.extract(value.narrow, lane), 64, true));
  if (value.stride == nullptr) return code_.extract(value.value, lane);
  return code_.add(value.value, code_.mul(value.stride, code_.resize(lane, 64, false)));
}

Value Emitter::lane_of(const Emitted& value, Value lane, ScalarType type) {
  return type == ScalarType::Bool && !value.is_uniform() ? masks_.to_bools(lane_of(value, lane)) : lane_of(value, lane);
}

Value Emitter::to_memory(const Emitted& value, ScalarType type, bool as_vector) {
  const Value data = as_vector ? vector(value) : value.value;
  if (type != ScalarType::Bool) return data;
  const Value bytes = code_.resize(data, 8, false);
  return code_.bit_and(bytes, Code::integer(Code::type_of(bytes), 1));
}

Emitter::Emitted Emitter::compute(const Statement& statement) {
  const Emitteds in = get(statement.operands);
  if (std::all_of(in.begin(), in.end(), [](const Emitted& value) { return value.is_uniform(); })) {
    return {apply(statement, mapped(in, [](const Emitted& value) { return value.value; }))};
  }
  const Variation pattern = variations_->of(statement.result());
  return pattern.is_periodic() ? compute_periodic(statement, in, pattern) : compute_on_lanes(statement, in);
}

Value Emitter::apply(const Statement& statement, const Values& operands) {
  return emit_scalar_op(code_, statement.op, program_[statement.operands.back()].type,
                        program_[statement.result()].type, Code::lanes_of(operands[0]), operands, math_);
}

/// Works out the first period in scalars. LLVM drops the vector if only loads use the value.
Emitter::Emitted Emitter::compute_periodic(const Statement& statement, const Emitteds& in, Variation pattern) {
  const auto at = [&](const Emitted& value, int lane) {
    const int period = static_cast<int>(value.phases.size());
    if (period == 0) return lane_of(value, code_.i64(lane));
    return code_.add(value.phases[lane % period], code_.mul(code_.i64(lane / period), code_.i64(value.advance)));
  };
  Emitted result{.advance = *pattern.stride};
  for (int lane = 0; lane < pattern.period; ++lane)
    result.phases.push_back(apply(statement, mapped(in, [&](const Emitted& value) { return at(value, lane); })));
  if (!statement.has_tame_dividend || std::has_single_bit(static_cast<unsigned>(pattern.period))) {
    result.value = compute_on_lanes(statement, in).value;
    return result;
  }
  // No vector instruction gives the upper half of a 64-bit product, which dividing by a constant needs.
  Value firsts = Code::zero(code_.int_type(64, kLongestPeriod));
  for (int lane = 0; lane < pattern.period; ++lane) firsts = code_.insert(firsts, result.phases[lane], lane);
  const Type type = code_.int_type(64, lanes_);
  const Value periods = code_.binary(LLVMUDiv, Code::ramp(type), Code::integer(type, pattern.period));
  result.value = code_.add(code_.permute(firsts, nullptr, lanes_, [&](int lane) { return lane % pattern.period; }),
                           code_.mul(periods, Code::integer(type, result.advance)));
  return result;
}

Emitter::Emitted Emitter::compute_on_lanes(const Statement& statement, const Emitteds& in) {
  const ScalarType type = program_[statement.operands.back()].type;
  const ScalarType result = program_[statement.result()].type;
  for (const auto special : {&Emitter::compute_linear, &Emitter::compute_narrow, &Emitter::compute_on_masks}) {
    if (const Emitted value = (this->*special)(statement, in); value.value != nullptr) return value;
  }
  const Values operands = mapped(in, [&](const Emitted& value) { return vector(value); });
  if (type != ScalarType::Bool && result != ScalarType::Bool) return {apply(statement, operands)};
  return {masks_.by_register(operands, [&](const Values& pieces) {
    return apply(statement,
                 type != ScalarType::Bool ? pieces : mapped(pieces, [&](Value mask) { return masks_.to_bools(mask); }));
  })};
}

// Each of the next three gives nothing for what is not its case.

/// Keeps arithmetic on a counter scalar for as long as it is linear.
Emitter::Emitted Emitter::compute_linear(const Statement& statement, const Emitteds& in) {
  const Emitted& x = in.front();
  const Emitted& y = in.back();
  if (Code::lanes_of(x.value) > 1 || Code::lanes_of(y.value) > 1) return {};
  if (stays_linear(statement.op, x.is_uniform() || y.is_uniform())) {
    if (statement.op == Mul)
      return {code_.mul(x.value, y.value),
              x.is_uniform() ? code_.mul(x.value, y.stride) : code_.mul(x.stride, y.value)};
    const auto stride = [&](const Emitted& value) { return value.stride != nullptr ? value.stride : code_.i64(0); };
    const LLVMOpcode opcode = statement.op == Add ? LLVMAdd : LLVMSub;
    return {code_.binary(opcode, x.value, y.value), code_.binary(opcode, stride(x), stride(y))};
  }
  const ScalarType result = program_[statement.result()].type;
  if (statement.op != Cast || result == ScalarType::Bool) return {};
  if (is_float(result)) return {linear_to_float(x, result)};
  const auto narrow = [&](Value value) { return code_.resize(value, 8 * byte_size(result), false); };
  return {vector({narrow(x.value), narrow(x.stride)})};
}

/// Indices that are stored in 32 bits are checked and used at that width.
Emitter::Emitted Emitter::compute_narrow(const Statement& statement, const Emitteds& in) {
  const ScalarType type = program_[statement.operands[0]].type;
  if (statement.op == Cast && program_[statement.result()].type == ScalarType::I64 && is_integer(type) &&
      (byte_size(type) < 4 || type == ScalarType::I32)) {
    const Value narrow = code_.resize(in[0].value, 32, is_signed(type));
    return {.value = code_.resize(narrow, 64, true), .narrow = narrow, .base = code_.i64(0)};
  }
  const bool swapped = statement.op == Add && in.front().is_uniform();
  const Emitted& x = swapped ? in.back() : in.front();
  const Emitted& y = swapped ? in.front() : in.back();
  if (x.narrow == nullptr || !y.is_uniform()) return {};
  if (statement.op == Add)
    return {.value = code_.add(x.value, vector(y)), .narrow = x.narrow, .base = code_.add(x.base, y.value)};
  if (statement.op != InBounds || x.base != code_.i64(0)) return {};
  const Value limit = code_.intrinsic("llvm.umin", {y.value, code_.i64(std::int64_t{1} << 31)});
  return {masks_.compare(LLVMIntULT, x.narrow, vector({code_.resize(limit, 32, false)}))};
}

Emitter::Emitted Emitter::compute_on_masks(const Statement& statement, const Emitteds& in) {
  if (program_[statement.operands[0]].type != ScalarType::Bool) return {};
  switch (statement.op) {
    case And: return {masks_.both(vector(in[0]), vector(in[1]))};
    case Or: return {masks_.either(vector(in[0]), vector(in[1]))};
    case Not: return {masks_.negated(vector(in[0]))};
    case Select: return {masks_.blend(vector(in[0]), vector(in[1]), vector(in[2]))};
    default: return {};
  }
}

/// Few processors convert 64-bit lanes, and a counter nearly always fits in 32.
Value Emitter::linear_to_float(const Emitted& value, ScalarType type) {
  const Type floats = code_.type(type, lanes_);
  const auto is_within = [&](Value number, std::int64_t limit) {
    return code_.compare(LLVMIntULT, code_.add(number, code_.i64(limit)), code_.i64(2 * limit));
  };
  const Value fits = code_.bit_and(is_within(value.value, 1 << 30), is_within(value.stride, 1 << 20));
  const auto narrow = [&] {
    return code_.convert(LLVMSIToFP,
                         vector({code_.resize(value.value, 32, true), code_.resize(value.stride, 32, true)}), floats);
  };
  return either(fits, narrow, [&] {
    return from_lanes(masks_.full(lanes_), floats,
                      [&](Value lane) { return code_.convert(LLVMSIToFP, lane_of(value, lane), code_.type(type)); });
  });
}

}  // namespace weft::cpu
