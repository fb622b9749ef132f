#include "cpu/rewrites.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

class Contraction {
 public:
  Contraction(nest::Program& program, const nest::Block& body) : program_(program) {
    nest::for_each_statement(
        body, [&](const Statement& statement) { nest::for_each_use(statement, [&](Id id) { ++uses_[id]; }); });
  }

  void rewrite(nest::Block& block) {
    std::unordered_map<Id, nest::Ids> products;
    nest::Block rewritten;
    for (Statement& statement : block) {
      for (nest::Block& inner : statement.blocks) rewrite(inner);
      if (statement.kind == Kind::Compute && is_float(program_[statement.result()].type)) {
        if (statement.op == ScalarOp::Mul && uses_[statement.result()] == 1)
          products[statement.result()] = statement.operands;
        if (statement.op == ScalarOp::Add || statement.op == ScalarOp::Sub) fuse(statement, products, rewritten);
      }
      rewritten.push_back(std::move(statement));
    }
    block = std::move(rewritten);
  }

 private:
  void fuse(Statement& sum, const std::unordered_map<Id, nest::Ids>& products, nest::Block& before) {
    const int side = products.contains(sum.operands[0]) ? 0 : 1;
    const auto product = products.find(sum.operands[side]);
    if (product == products.end()) return;
    nest::Ids operands{product->second[0], product->second[1], sum.operands[1 - side]};
    if (sum.op == ScalarOp::Sub) {
      Id& subtracted = operands[side == 0 ? 2 : 0];
      const Id negated = program_.add({program_[subtracted].type});
      before.push_back({.kind = Kind::Compute, .operands = {subtracted}, .results = {negated}, .op = ScalarOp::Neg});
      subtracted = negated;
    }
    sum.op = ScalarOp::Fma;
    sum.operands = std::move(operands);
  }

  nest::Program& program_;
  std::unordered_map<Id, int> uses_;
};

}  // namespace

void contract_multiply_adds(nest::Program& program, nest::Block& body) {
  Contraction(program, body).rewrite(body);
  nest::remove_unused(program, body);
}

}  // namespace weft::cpu
