#pragma once

#include "cpu/target.hpp"
#include "cpu/variation.hpp"

/// Rough costs, in instructions, for choosing between schedules. Only their order matters.
namespace weft::cpu {

/// A guess where it is no constant.
double trips_of(const nest::Program& program, const nest::Statement& loop);
/// Of a statement on scalars, without its blocks.
double scalar_cost(const nest::Program& program, const nest::Statement& statement);
/// Of a whole parallel For, if it gets the lanes.
double vector_cost(const nest::Program& program, const nest::Statement& loop, const Variations& variations,
                   const Target& target);
/// How much code a block makes for each vector.
double code_size(const nest::Program& program, const nest::Block& block);

}  // namespace weft::cpu
