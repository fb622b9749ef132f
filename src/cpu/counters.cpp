// Lanes that are still in a loop have all made the same number of trips, so a count of them needs no vector.

#include "cpu/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

/// The statement that steps the variable by a constant on each trip, or null. A loop assigns its state after its test.
const Statement* step_of(const nest::Program& program, const Statement& loop, Id variable) {
  const auto definers = nest::definers_in(loop.body());
  const Statement* step = nullptr;
  int assignments = 0;
  nest::for_each_statement(loop.body(), [&](const Statement& statement) {
    if (statement.kind != Kind::Assign || statement.operands[0] != variable) return;
    ++assignments;
    const auto value = definers.find(statement.operands[1]);
    if (nest::is_own(loop.body(), statement) && value != definers.end()) step = value->second;
  });
  if (assignments != 1 || step == nullptr || step->kind != Kind::Compute || step->op != ScalarOp::Add ||
      !program[step->operands[1]].constant)
    return nullptr;
  const auto old = definers.find(step->operands[0]);
  const bool is_read = old != definers.end() && old->second->kind == Kind::Read && old->second->operands[0] == variable;
  return is_read ? step : nullptr;
}

/// Gives the loop a twin of the counter to read. The counter itself is only stepped, for the code after the loop.
void read_twin(nest::Writer& out, Statement& loop, Id counter, Id twin, Id step) {
  nest::for_each_statement(loop.body(), [&](Statement& statement) {
    if ((statement.kind == Kind::Read || statement.kind == Kind::Assign) && statement.operands[0] == counter)
      statement.operands[0] = twin;
  });
  append(loop.body(), out.block([&] { out.assign(counter, out.plus(out.read(counter), step)); }));
}

void rewrite(nest::Writer& out, nest::Block& block, bool may_get_lanes) {
  const nest::Program& program = out.program();
  std::vector<std::pair<Id, Id>> declared;
  nest::Block rewritten;
  for (Statement& statement : block) {
    for (nest::Block& inner : statement.blocks) rewrite(out, inner, may_get_lanes || statement.parallel);
    if (may_get_lanes && statement.kind == Kind::Loop) {
      for (const auto& [counter, first] : declared) {
        const Statement* step = step_of(program, statement, counter);
        if (step == nullptr) continue;
        append(rewritten, out.block([&, start = first] { out.declare(start, true); }));
        read_twin(out, statement, counter, rewritten.back().result(), step->operands[1]);
      }
    }
    if (statement.kind != Kind::Declare && statement.kind != Kind::Compute) {
      declared.clear();
    } else if (statement.kind == Kind::Declare && !statement.dies_with_loop && !statement.operands.empty() &&
               program[statement.operands[0]].constant) {
      declared.emplace_back(statement.result(), statement.operands[0]);
    }
    rewritten.push_back(std::move(statement));
  }
  block = std::move(rewritten);
}

}  // namespace

void share_trip_counts(nest::Writer& out, nest::Block& body) { rewrite(out, body, false); }

}  // namespace weft::cpu
