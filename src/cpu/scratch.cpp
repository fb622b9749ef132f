#include <algorithm>

#include "cpu/rewrites.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

void convert(const nest::Program& program, nest::Block& block, bool in_loop, const nest::IdSet& escaping,
             nest::IdSet& converted) {
  for (Statement& statement : block) {
    for (nest::Block& inner : statement.blocks)
      convert(program, inner, in_loop || nest::is_loop(statement), escaping, converted);
    if (statement.kind != Kind::Allocate || escaping.contains(statement.result())) continue;
    const auto is_constant = [&](Id size) { return program[size].constant.has_value(); };
    if (!in_loop && !std::all_of(statement.operands.begin(), statement.operands.end(), is_constant)) continue;
    statement.kind = Kind::Scratch;
    converted.insert(statement.result());
  }
  std::erase_if(block, [&](const Statement& statement) {
    return statement.kind == Kind::Release && converted.contains(statement.operands[0]);
  });
}

}  // namespace

void reuse_scratch(const nest::Program& program, nest::Block& body) {
  nest::IdSet escaping;
  nest::for_each_statement(body, [&](const Statement& statement) {
    const Kind kind = statement.kind;
    if (kind == Kind::Load || kind == Kind::Store || kind == Kind::Append || kind == Kind::Sort ||
        kind == Kind::Release || kind == Kind::Prefetch)
      return;
    escaping.insert(statement.operands.begin(), statement.operands.end());
  });
  nest::IdSet converted;
  convert(program, body, false, escaping, converted);
}

}  // namespace weft::cpu
