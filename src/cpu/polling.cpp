#include "cpu/polling.hpp"

#include "nest/walk.hpp"

namespace weft::cpu {
namespace {

using nest::Kind;
using nest::Statement;

constexpr std::uint64_t kFewTrips = 64;

bool has_few_trips(const nest::Program& program, const Statement& loop) {
  if (loop.kind != Kind::For) return false;
  const auto begin = program.integer(loop.operands[0]);
  const auto end = program.integer(loop.operands[1]);
  return begin && end && static_cast<std::uint64_t>(*end) - static_cast<std::uint64_t>(*begin) <= kFewTrips;
}

/// Whether every trip touches an element that moves with the counter.
bool walks_over_memory(const Statement& loop) {
  nest::IdSet moving{loop.result()};
  for (const Statement& statement : loop.body()) {
    const bool is_access = statement.kind == Kind::Load || statement.kind == Kind::Store;
    if (is_access && moving.contains(statement.operands[1])) return true;
    const bool is_linear =
        statement.op == ScalarOp::Add || statement.op == ScalarOp::Sub || statement.op == ScalarOp::Mul;
    if (statement.kind == Kind::Compute && is_linear && nest::uses_any(statement, moving))
      moving.insert(statement.result());
  }
  return false;
}

}  // namespace

bool must_poll(const nest::Program& program, const Statement& loop) {
  const auto is_long = [&](const Statement& inner) {
    return nest::is_loop(inner) && (!has_few_trips(program, inner) || nest::has_loop(inner.body()));
  };
  if (nest::any_statement(loop.body(), is_long)) return true;
  if (has_few_trips(program, loop)) return false;
  const auto is_slow = [](const Statement& inner) {
    return inner.kind == Kind::Sort || (inner.kind == Kind::Compute && inner.op > ScalarOp::Log);
  };
  return !walks_over_memory(loop) || nest::any_statement(loop.body(), is_slow);
}

}  // namespace weft::cpu
