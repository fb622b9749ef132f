#include "nest/rewrites.hpp"

namespace weft::nest {

using enum ScalarOp;

namespace {

std::unordered_map<Id, int> count_uses(const Block& block) {
  std::unordered_map<Id, int> uses;
  for_each_statement(block, [&](const Statement& statement) { for_each_use(statement, [&](Id id) { ++uses[id]; }); });
  return uses;
}

class Contraction {
 public:
  Contraction(Program& program, const Block& body, Math math)
      : program_(program), math_(math), uses_(count_uses(body)) {
    for_each_statement(body, [&](const Statement& statement) {
      if (statement.kind == Kind::Compute && statement.op == Mul) products_.insert(statement.result());
      if (statement.kind == Kind::Read) running_totals_.insert(statement.result());
    });
  }

  void rewrite(Block& block) {
    for (Statement& statement : block) {
      for (Block& inner : statement.blocks) rewrite(inner);
    }
    used_once_.clear();
    for (Statement& statement : block) {
      const bool on_floats = statement.kind == Kind::Compute && is_float(program_[statement.result()].type);
      if (on_floats && (statement.op == Add || statement.op == Sub)) fuse(statement);
      if (on_floats && uses_[statement.result()] == 1 && !statement.rounds_alone)
        used_once_[statement.result()] = {statement.op, statement.operands};
      rewritten_.push_back(std::move(statement));
    }
    block = std::exchange(rewritten_, {});
  }

 private:
  struct Operation {
    ScalarOp op;
    Ids operands;
  };

  void fuse(Statement& sum) {
    for (const int side : {0, 1}) {
      const Id other = sum.operands[1 - side];
      // Geometry counts on a * b - b * a being 0, which it is not if only one side is rounded.
      if (math_ != Math::Fast && sum.op == Sub && products_.contains(other)) return;
      // A running total should wait for one operation, not for a chain.
      const bool may_regroup = math_ == Math::Fast && !running_totals_.contains(other);
      if (!takes_addend(sum.operands[side], may_regroup ? kLongestChain : 0)) continue;
      const bool subtracts = sum.op == Sub;
      sum.operands =
          with_addend(sum.operands[side], subtracts && side == 1, subtracts && side == 0 ? negated(other) : other);
      sum.op = Fma;
      return;
    }
  }

  /// Whether the value is a product, or a short chain of multiply-adds that starts from one.
  bool takes_addend(Id value, int links) const {
    const auto found = used_once_.find(value);
    if (found == used_once_.end()) return false;
    const Operation& operation = found->second;
    return operation.op == Mul || (links > 0 && (operation.op == Fma || operation.op == Neg) &&
                                   takes_addend(operation.operands.back(), links - 1));
  }

  /// The operands of an Fma that gives addend + value, or addend - value.
  Ids with_addend(Id value, bool negate, Id addend) {
    const Operation operation = used_once_.at(value);
    const Ids& in = operation.operands;
    if (operation.op == Neg) return with_addend(in[0], !negate, addend);
    if (operation.op == Fma) addend = write({Fma, with_addend(in[2], negate, addend)});
    return {negate ? negated(in[0]) : in[0], in[1], addend};
  }

  Id negated(Id value) { return write({Neg, {value}}); }

  Id write(const Operation& operation) {
    const Id result = program_.add({program_[operation.operands[0]].type});
    rewritten_.push_back(
        {.kind = Kind::Compute, .operands = operation.operands, .results = {result}, .op = operation.op});
    used_once_[result] = operation;
    return result;
  }

  static constexpr int kLongestChain = 3;

  Program& program_;
  Math math_;
  std::unordered_map<Id, int> uses_;
  IdSet products_;
  IdSet running_totals_;
  std::unordered_map<Id, Operation> used_once_;  ///< In the block being rewritten.
  Block rewritten_;
};

}  // namespace

void contract_multiply_adds(Program& program, Block& body, Math math) {
  Contraction(program, body, math).rewrite(body);
  remove_unused(program, body);
}

void keep_rounding(Block& block, const Ids& results) {
  std::unordered_map<Id, int> uses = count_uses(block);
  for (const Id result : results) ++uses[result];
  for_each_statement(block, [&](Statement& statement) {
    if (statement.kind == Kind::Compute) statement.rounds_alone = uses[statement.result()] > 1;
  });
}

}  // namespace weft::nest
