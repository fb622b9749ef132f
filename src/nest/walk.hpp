#pragma once

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "nest/nest.hpp"

namespace weft::nest {

using IdSet = std::unordered_set<Id>;
using Renaming = std::unordered_map<Id, Id>;

/// Visits every statement in order, each before those inside it. `AnyBlock` is Block, const or not.
template <class AnyBlock, class Visit>
void for_each_statement(AnyBlock& block, const Visit& visit) {
  for (auto& statement : block) {
    visit(statement);
    for (auto& inner : statement.blocks) for_each_statement(inner, visit);
  }
}

/// Whether `test` holds for a statement of the block, at any depth.
template <class Test>
bool any_statement(const Block& block, const Test& test) {
  for (const Statement& statement : block) {
    if (test(statement)) return true;
    for (const Block& inner : statement.blocks) {
      if (any_statement(inner, test)) return true;
    }
  }
  return false;
}

/// The same for a statement and those inside it.
template <class Test>
bool holds_within(const Statement& statement, const Test& test) {
  const auto holds = [&](const Block& block) { return any_statement(block, test); };
  return test(statement) || std::any_of(statement.blocks.begin(), statement.blocks.end(), holds);
}

/// Visits the values that the statement itself uses.
template <class AnyStatement, class Visit>
void for_each_use(AnyStatement& statement, const Visit& visit) {
  for (auto* list : {&statement.operands, &statement.accumulators, &statement.neutrals}) {
    for (auto& id : *list) visit(id);
  }
  if (statement.streaming != Id::None) visit(statement.streaming);
}

/// Whether the block has a statement of this kind, at any depth.
inline bool has_any(const Block& block, Kind kind) {
  return any_statement(block, [&](const Statement& statement) { return statement.kind == kind; });
}

inline bool is_loop(const Statement& statement) { return statement.kind == Kind::For || statement.kind == Kind::Loop; }
inline bool has_loop(const Block& block) { return any_statement(block, is_loop); }

/// Whether the statement only works out a value or checks one, so that it may be run again or sooner.
inline bool is_plain(const Statement& statement) {
  return statement.kind == Kind::Compute || statement.kind == Kind::Load || statement.kind == Kind::Check;
}

/// Both are for statements whose operands start with [storage, index], and that touch just that element.
inline bool writes_element(const Statement& statement) {
  return statement.kind == Kind::Store || statement.kind == Kind::Atomic;
}
inline bool accesses_element(const Statement& statement) {
  return statement.kind == Kind::Load || writes_element(statement);
}

inline bool uses_any(const Statement& statement, const IdSet& values) {
  return std::any_of(statement.operands.begin(), statement.operands.end(), [&](Id id) { return values.contains(id); });
}

/// Whether the statement stands directly in the block.
inline bool is_own(const Block& block, const Statement& statement) {
  return &statement >= &block.front() && &statement <= &block.back();
}

/// Whether one of the block's own statements is of this kind.
inline bool has_own(const Block& block, Kind kind) {
  return std::any_of(block.begin(), block.end(), [&](const Statement& statement) { return statement.kind == kind; });
}

/// Everything that the block defines, at any depth.
IdSet definitions_in(const Block& block);
/// What the block uses without defining it, in order of first use and without constants.
Ids free_values(const Program& program, const Block& block);
/// The same, without a kernel's `own` parameters.
Ids arguments_of(const Program& program, const Block& block, const Ids& own);
/// The statement that defines each value. The pointers last until a block changes length.
std::unordered_map<Id, const Statement*> definers_in(const Block& block);

/// A copy that defines new values. Uses follow `renaming`, which also receives the new names.
Statement clone(Program& program, const Statement& statement, Renaming& renaming);
Block clone(Program& program, const Block& block, Renaming& renaming);
void rename_uses(Block& block, const Renaming& renaming);
Ids renamed(Ids ids, const Renaming& renaming);
void rename_all(Renaming& renaming, const Ids& from, const Ids& to);

/// Removes the computations, loads and variables that nothing needs.
void remove_unused(const Program& program, Block& block);

}  // namespace weft::nest
