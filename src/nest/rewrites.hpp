#pragma once

#include "nest/walk.hpp"
#include "nest/writer.hpp"

/// The rewrites that decide how floats round, which every back end applies.
namespace weft::nest {

/// Fuses each float multiply whose one use is an addition or a subtraction.
void contract_multiply_adds(Program& program, Block& body, Math math);

/// For a copy of some code that leaves its `results` unused: has what remains of it fuse just as the whole does.
void keep_rounding(Block& block, const Ids& results);

/// Adds up long float sums a block at a time, so that a large total does not swallow small terms.
void sum_in_blocks(Writer& out, Block& body);
/// The same for one statement, which `write` is given whole or for one block. Its values keep their names.
void write_in_blocks(Writer& out, Statement loop, const std::function<void(Statement)>& write);

/// Writes a copy of a statement's combine block for these two sides, and returns what it yields.
Ids inline_combiner(Writer& out, const Statement& statement, const Ids& left, const Ids& right);

}  // namespace weft::nest
