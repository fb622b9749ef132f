#include <algorithm>

#include "cpu/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

constexpr std::int64_t kTermsPerLane = 2048;

/// The loop itself if it is a reduction that adds floats, or else such a Fold in its body, or null.
const Statement* float_sum_in(const nest::Program& program, const Statement& loop) {
  const auto is_float_sum = [&](const Statement& statement) {
    return !statement.accumulators.empty() && nest::any_statement(statement.blocks.back(), [&](const Statement& step) {
      return step.kind == Kind::Compute && step.op == ScalarOp::Add && is_float(program[step.result()].type);
    });
  };
  if (loop.kind != Kind::For) return nullptr;
  if (is_float_sum(loop)) return &loop;
  const auto fold = std::find_if(loop.body().begin(), loop.body().end(), [&](const Statement& statement) {
    return statement.kind == Kind::Fold && is_float_sum(statement);
  });
  return fold != loop.body().end() ? &*fold : nullptr;
}

/// Within a block, a Fold gives prefixes of that block alone. This puts the total of the earlier blocks in front.
void add_to_prefixes(nest::Writer& out, nest::Block& body, const nest::Ids& partials, const nest::Ids& so_far) {
  nest::Renaming whole;
  body = out.block([&] {
    for (Statement& statement : body) {
      nest::Block next{std::move(statement)};
      nest::rename_uses(next, whole);
      out.append(next);
      const Statement& fold = next[0];
      if (fold.kind != Kind::Fold || fold.accumulators != partials) continue;
      for (const nest::Ids& prefixes : {take(fold.results, partials.size()), drop(fold.results, partials.size())}) {
        const nest::Ids combined = inline_combiner(out, fold, so_far, prefixes);
        for (std::size_t k = 0; k < prefixes.size(); ++k) whole[prefixes[k]] = combined[k];
      }
    }
  });
}

void write_in_blocks(nest::Writer& out, const Statement& loop, const Statement& sum, std::int64_t length) {
  const nest::Ids& totals = sum.accumulators;
  const Id end = loop.operands[1];
  const auto one_block = [&](Id first) {
    const nest::Ids partials = mapped(sum.neutrals, [&](Id neutral) { return out.declare(neutral); });
    nest::Renaming renaming;
    for (std::size_t k = 0; k < totals.size(); ++k) renaming[totals[k]] = partials[k];
    Statement inner = nest::clone(out.program(), loop, renaming);
    inner.operands = {first, out.min(out.plus(first, out.i64(length)), end)};
    const nest::Ids so_far = out.read(totals);
    if (sum.kind == Kind::Fold) add_to_prefixes(out, inner.body(), partials, so_far);
    out.add(std::move(inner));
    out.assign(totals, inline_combiner(out, sum, so_far, out.read(partials)));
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
      const Statement* sum = float_sum_in(out.program(), statement);
      if (sum != nullptr && out.program().integer(statement.operands[1]).value_or(length + 1) > length) {
        write_in_blocks(out, statement, *sum, length);
      } else {
        out.add(std::move(statement));
      }
    }
  });
}

}  // namespace weft::cpu
