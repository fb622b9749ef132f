#pragma once

#include <optional>

#include "gpu/kernel_writer.hpp"

/// The steps from sequential loops to the code of a group.
namespace weft::gpu {

inline bool is_parallel_loop(const Statement& statement) { return statement.kind == Kind::For && statement.parallel; }

/// Parallel loops, each with only plain statements between it and the next, over a space that is known outside them.
struct PerfectNest {
  struct Level {
    Id counter;
    Id begin;
    Id trips;
    Block before;  ///< What precedes this level's loop in the one around it.
  };

  std::vector<Level> levels;
  Block body;
};

/// Whether the loop is a map, and ends in another that only plain statements precede.
bool nests_perfectly(const Statement& loop);
/// The loop and those that are perfectly nested in it. Their bounds are computed where the writer stands, from values
/// that are not in `unknown`. Nothing if the loop combines its trips.
std::optional<PerfectNest> perfect_nest(Writer& out, const Statement& loop, const Ids& unknown = {});
/// The position along each axis of a row-major space.
Ids unflatten(Writer& out, Id flat, const Ids& extents);
/// One parallel loop over the whole space.
Statement collapse(Writer& out, const PerfectNest& nest);

/// Which of a work-item's arrays get room in Scratch.
enum class Room : std::uint8_t { ByBounds, ByExactSizes };

/// Gives each array that a kernel makes its place: the group's arrays in Arrays, and a work-item's in registers, in
/// Scratch or on the heap. Only the first `items` of a group make arrays of their own, except in an operator.
///
/// The sizes are computed where the writer stands. Fails if an array of the group has no bound there, or has to be in a
/// variable.
std::optional<Footprint> place_arrays(KernelWriter& kernel, Block& body, Id items, const Ids& unknown,
                                      Room room = Room::ByBounds);

/// Adds aligned room for `bytes` to what is `used` of a space, and returns its offset.
Id claim_bytes(Writer& out, Id& used, Id bytes);

/// Writes statements for one work-item, with its parallel loops run in order.
void write_in_order(Writer& out, Block statements);
/// Makes one parallel loop sequential, and leaves those inside it as they are.
void run_in_order(Writer& out, Statement& loop);

/// Writes statements for a group, which shares the trips of their outermost parallel loops among its work-items.
void spread(KernelWriter& kernel, const Block& statements);
/// The part of `spread` for a loop that has a Fold.
void spread_fold(KernelWriter& kernel, const Statement& loop);
/// Writes a statement's combine block for one work-item.
KernelWriter::Combine combiner_of(Writer& out, const Statement& statement);

}  // namespace weft::gpu
