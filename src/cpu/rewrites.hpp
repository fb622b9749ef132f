#pragma once

#include "cpu/variation.hpp"
#include "nest/rewrites.hpp"

/// The rewrites of loops that a schedule is made from.
namespace weft::cpu {

/// Turns storage that is only read and written, in a loop or of a constant size, into Scratch.
void reuse_scratch(const nest::Program& program, nest::Block& body);

/// Makes each `while` loop read its count of trips from a variable that dies with it, which lanes can share.
void share_trip_counts(nest::Writer& out, nest::Block& body);

/// A loop that is split into a plain interior and the edges around it.
struct SplitLoop {
  nest::Block bounds;        ///< Computes the range of `interior`.
  nest::Statement interior;  ///< Without the clamps, wraps, bounds checks and edge cases that cannot arise there.
  bool has_long_edges = false;
};

/// Nothing if no condition in the loop is linear in its counter.
std::optional<SplitLoop> split_interior(nest::Writer& out, const nest::Statement& loop);
/// The statements that run `edges`, which is the loop as it was, on each side of the interior.
nest::Block join_edges(nest::Writer& out, SplitLoop split, nest::Statement edges);

/// A loop that divides its counter by something fixed, as a loop over rows in which the quotient stays the same.
struct Rows {
  nest::Id are_long;  ///< Whether they are long enough for `nest` to be the better loop. Otherwise it must not run.
  nest::Block nest;
};

std::optional<Rows> split_into_rows(nest::Writer& out, const nest::Statement& loop);

/// The loop nest with its two outer parallel loops swapped, if they are perfectly nested.
std::optional<nest::Statement> interchange(nest::Writer& out, const nest::Statement& loop);

/// Within a loop that has the lanes: a parallel loop around a reduction, whose trips all load the same vectors.
struct Tile {
  const nest::Statement* jammed;
  const nest::Statement* reduction;
  nest::Ids totals;  ///< The reduction's accumulators, or if it is a sequential loop the variables that it carries.
  nest::Ids shared_loads;
};

std::optional<Tile> find_tile(const nest::Statement& inner_loop, const Variations& variations);

struct TileShape {
  int lanes;
  int trips;           ///< Of the jammed loop at a time, so that their accumulators fill the registers.
  std::int64_t block;  ///< Trips of the reduction at a time, so that their data fits the cache.
  bool prefetches;     ///< A narrow tile has no time to spare for that.
};

std::int64_t block_length(const nest::Program& program, const Tile& tile);
/// What replaces the tile's loop. Each shared load comes from a packed copy.
nest::Block build_tile(nest::Writer& out, const Tile& tile, const Variations& variations, TileShape shape);
/// For one trip of the tile's reduction: asks for a part of what the next block will read.
void prefetch_next_block(nest::Writer& out, const Tile& tile, const Variations& variations, TileShape shape);
/// For one trip of the jammed loop: asks for the start of a later row, in the block from `first` to `last`.
void prefetch_next_rows(nest::Writer& out, const Tile& tile, const Variations& variations, TileShape shape,
                        nest::Id first, nest::Id last);

/// Writes the loop as several, each interleaving fewer trips than the one before. `trips` ends in 1.
void write_jammed(nest::Writer& out, const nest::Statement& loop, const std::vector<int>& trips);

/// The values in a loop's body that change from trip to trip.
nest::IdSet trip_dependent_values(const nest::Statement& loop);

}  // namespace weft::cpu
