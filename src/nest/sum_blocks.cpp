#include <algorithm>

#include "nest/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::nest {

namespace {

constexpr std::int64_t kTermsPerLane = 2048;

/// The loop itself if it is a reduction that adds floats, or else such a Fold in its body, or null.
const Statement* float_sum_in(const Program& program, const Statement& loop) {
  const auto is_float_sum = [&](const Statement& statement) {
    return !statement.accumulators.empty() && any_statement(statement.blocks.back(), [&](const Statement& step) {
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
void add_to_prefixes(Writer& out, Block& body, const Ids& partials, const Ids& so_far) {
  Renaming whole;
  body = out.block([&] {
    for (Statement& statement : body) {
      Block next{std::move(statement)};
      rename_uses(next, whole);
      out.append(next);
      const Statement& fold = next[0];
      if (fold.kind != Kind::Fold || fold.accumulators != partials) continue;
      for (const Ids& prefixes : {take(fold.results, partials.size()), drop(fold.results, partials.size())}) {
        const Ids combined = inline_combiner(out, fold, so_far, prefixes);
        rename_all(whole, prefixes, combined);
      }
    }
  });
}

}  // namespace

Ids inline_combiner(Writer& out, const Statement& statement, const Ids& left, const Ids& right) {
  Renaming renaming;
  rename_all(renaming, statement.params, joined(left, right));
  Block block = clone(out.program(), statement.blocks.back(), renaming);
  Ids results = block.back().operands;
  block.pop_back();
  out.append(std::move(block));
  return results;
}

void write_in_blocks(Writer& out, Statement loop, const std::function<void(Statement)>& write) {
  const std::int64_t length = kTermsPerLane * loop.lanes;
  const Statement* sum = float_sum_in(out.program(), loop);
  if (sum == nullptr || out.program().integer(loop.operands[1]).value_or(length + 1) <= length)
    return write(std::move(loop));
  const Ids& totals = sum->accumulators;
  const Id end = loop.operands[1];
  const auto one_block = [&](Id first) {
    const Ids partials = out.declare(sum->neutrals);
    Renaming renaming;
    rename_all(renaming, totals, partials);
    Block renamed{loop};
    rename_uses(renamed, renaming);
    Statement& inner = renamed[0];
    inner.operands = {first, out.min(out.plus(first, out.i64(length)), end)};
    const Ids so_far = out.read(totals);
    if (sum->kind == Kind::Fold) add_to_prefixes(out, inner.body(), partials, so_far);
    write(std::move(inner));
    out.assign(totals, inline_combiner(out, *sum, so_far, out.read(partials)));
  };
  out.for_loop(loop.operands[0], end, one_block, {.step = length, .site = loop.site});
}

void sum_in_blocks(Writer& out, Block& body) {
  body = out.block([&] {
    for (Statement& statement : body) {
      for (Block& inner : statement.blocks) sum_in_blocks(out, inner);
      write_in_blocks(out, std::move(statement), [&](Statement part) { out.add(std::move(part)); });
    }
  });
}

}  // namespace weft::nest
