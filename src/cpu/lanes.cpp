#include "cpu/lanes.hpp"

#include <algorithm>

namespace weft::cpu {

Lanes Lanes::operator-() const {
  return Code::is_float(type()) ? with(LLVMBuildFNeg(code_->builder(), value_, "")) : integer(0) - *this;
}

Lanes multiply_add(Lanes a, Lanes b, Lanes c) {
  return a.code().target().has_fma ? a.with(a.code().intrinsic("llvm.fma", {a, b, c})) : a * b + c;
}

Lanes polynomial(Lanes x, std::span<const double> coefficients) {
  Lanes sum = x.real(coefficients.back());
  for (std::size_t k = coefficients.size() - 1; k-- > 0;) sum = multiply_add(sum, x, x.real(coefficients[k]));
  return sum;
}

Lanes constant_power(Lanes base, std::uint64_t exponent) {
  if (exponent == 1) return base;
  const Lanes root = constant_power(base, exponent / 2);
  const Lanes square = root * root;
  return exponent % 2 == 0 ? square : square * base;
}

Lanes lane_by_lane(Code& code, const Values& operands, const LaneFunction& function) {
  const Type type = Code::type_of(operands[0]);
  const Type element = Code::element_of(type);
  if (type == element) return {code, function(operands)};

  Values slots;
  for (const Value operand : operands) {
    slots.push_back(code.variable(type));
    code.store(operand, slots.back());
  }
  const Block before = code.block();
  const Block loop = code.add_block("lane");
  const Block done = code.add_block("lanes_done");
  code.jump(loop);

  code.continue_in(loop);
  const Value lane = code.phi(code.int_type(64), {{code.i64(0), before}});
  Values scalars;
  for (const Value slot : slots) scalars.push_back(code.load(element, code.element_address(element, slot, lane)));
  const Value result = function(scalars);
  code.store(result, code.element_address(element, slots[0], lane));
  const Value next = code.add(lane, code.i64(1));
  Code::add_incoming(lane, next, code.block());
  code.branch(code.compare(LLVMIntULT, next, code.i64(Code::lanes_of(type))), loop, done);

  code.continue_in(done);
  return {code, code.load(type, slots[0])};
}

Lanes piece_by_piece(Code& code, const Values& operands, int lanes, const LaneFunction& function) {
  const int count = Code::lanes_of(operands[0]);
  Values results;
  for (int first = 0; first < count; first += lanes) {
    std::vector<int> picks(lanes);
    for (int lane = 0; lane < lanes; ++lane) picks[lane] = (first + lane) % count;
    Values pieces;
    for (const Value operand : operands) {
      pieces.push_back(count == lanes ? operand : code.shuffle(operand, nullptr, picks));
    }
    results.push_back(function(pieces));
  }
  return {code, code.slice(code.concatenate(results), 0, count)};
}

Lanes mend_lanes(Lanes usual, Lanes rare, const std::function<Lanes()>& mend) {
  Code& code = usual.code();
  const Block before = code.block();
  const Block mending = code.add_block("mend");
  const Block done = code.add_block("mended");
  code.branch(code.any(rare), mending, done, Odds::Unlikely);

  code.continue_in(mending);
  const Value mended = rare.choose(mend(), usual);
  const Block after = code.block();
  code.jump(done);

  code.continue_in(done);
  return usual.with(code.phi(usual.type(), {{usual, before}, {mended, after}}));
}

}  // namespace weft::cpu
