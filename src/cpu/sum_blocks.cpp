#include <algorithm>

#include "cpu/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

constexpr std::int64_t kTermsPerLane = 2048;

bool adds_floats(const nest::Program& program, const Statement& loop) {
  return loop.kind == Kind::For && !loop.accumulators.empty() &&
         nest::any_statement(loop.blocks.back(), [&](const Statement& step) {
           return step.kind == Kind::Compute && step.op == ScalarOp::Add && is_float(program[step.result()].type);
         });
}

void write_in_blocks(nest::Writer& out, Statement loop, std::int64_t length) {
  const nest::Ids totals = loop.accumulators;
  const Id end = loop.operands[1];
  const auto one_block = [&](Id first) {
    const nest::Ids partials = mapped(loop.neutrals, [&](Id neutral) { return out.declare(neutral); });
    nest::Renaming renaming;
    for (std::size_t k = 0; k < totals.size(); ++k) renaming[totals[k]] = partials[k];
    Statement inner = nest::clone(out.program(), loop, renaming);
    inner.operands = {first, out.min(out.plus(first, out.i64(length)), end)};
    out.add(std::move(inner));
    const nest::Ids so_far = out.read(totals);
    out.assign(totals, inline_combiner(out, loop, so_far, out.read(partials)));
  };
  out.for_loop(loop.operands[0], end, one_block, {.step = length, .site = loop.site});
}

}  // namespace

nest::Ids inline_combiner(nest::Writer& out, const Statement& statement, const nest::Ids& left,
                          const nest::Ids& right) {
  nest::Renaming renaming;
  const nest::Ids sides = joined(left, right);
  for (std::size_t k = 0; k < sides.size(); ++k) renaming[statement.params[k]] = sides[k];
  nest::Block block = nest::clone(out.program(), statement.blocks.back(), renaming);
  nest::Ids results = block.back().operands;
  block.pop_back();
  out.append(std::move(block));
  return results;
}

void sum_in_blocks(nest::Writer& out, nest::Block& body) {
  body = out.block([&] {
    for (Statement& statement : body) {
      for (nest::Block& inner : statement.blocks) sum_in_blocks(out, inner);
      const std::int64_t length = kTermsPerLane * statement.lanes;
      if (adds_floats(out.program(), statement) &&
          out.program().integer(statement.operands[1]).value_or(length + 1) > length) {
        write_in_blocks(out, std::move(statement), length);
      } else {
        out.add(std::move(statement));
      }
    }
  });
}

}  // namespace weft::cpu
