#pragma once

#include <optional>

#include "ir/module.hpp"

/// Each pass turns a module into one that means the same. One that returns an optional gives nothing if it found
/// nothing to do.
namespace weft::passes {

/// Answers every OnDevice and GroupLimit, and drops the code for the other target.
std::optional<ir::Module> choose_target(const ir::Module& module, bool on_device, int group_limit);

/// Turns each map that has a foreign step in it into a loop, which the plan can run.
std::optional<ir::Module> sequence_foreign_maps(const ir::Module& module);

/// Moves the border of a held call that is inside a parallel form out to around that form, which is one kernel. Without
/// `keeps_borders`, for a plan that has only the host, it removes them all.
std::optional<ir::Module> settle_borders(const ir::Module& module, bool keeps_borders);

/// Turns tail calls, also mutual ones, into loops, so that they use no stack and can run on vectors.
std::optional<ir::Module> eliminate_tail_calls(const ir::Module& module);

/// Replaces calls of functions that call nothing by their bodies, where that adds little code.
std::optional<ir::Module> inline_calls(const ir::Module& module);

/// Reads through arrays that only rearrange others, turns cheap branches into selects, and drops what branches and
/// loops pass through unchanged.
ir::Module simplify(const ir::Module& module, Math math);

/// Removes the checks that cannot fail, and the comparisons, remainders and clamps that sizes already decide.
ir::Module analyse_ranges(const ir::Module& module);

/// Moves work that every trip of a loop repeats, but that has a check in it, out of the loop. A light map is
/// better fused, so it moves by itself only with `light_maps`.
std::optional<ir::Module> hoist_invariants(const ir::Module& module, bool light_maps);

/// Computes an array's elements where they are read, so that it never reaches memory. Never repeats work.
std::optional<ir::Module> fuse_vertically(const ir::Module& module);

/// Merges forms that pass over the same data, so that it is read once.
std::optional<ir::Module> fuse_horizontally(const ir::Module& module, bool for_devices);

/// Moves a light map or reduction into the filter that feeds it.
std::optional<ir::Module> fuse_filters(const ir::Module& module);

/// Works out beforehand the entries of a scatter that reads its own destination, so that it can be in place.
std::optional<ir::Module> stage_entries(const ir::Module& module);

/// Turns forms and loops of a few constant trips into plain code, so that short vectors live in registers.
std::optional<ir::Module> unroll(const ir::Module& module);

/// Makes a loop or branch pass the elements of a short vector or a small matrix as scalars.
std::optional<ir::Module> unpack(const ir::Module& module);

/// Turns a sort of a few elements, inside a form or loop, into scalar code without branches, which can run on vectors.
std::optional<ir::Module> unroll_small_sorts(const ir::Module& module);

/// Gives a map of reductions over `p / n` and `p % n` a second version, with rows of n, which can be tiled.
std::optional<ir::Module> unflatten(const ir::Module& module);

/// Gives a nest with bounds checks in an inner reduction, such as those of `a[i * n + k]`, a second version without
/// them. It runs if a test beforehand shows that none can fail.
std::optional<ir::Module> test_indices_ahead(const ir::Module& module);

/// Turns a copy of a contiguous part of an array into a view of it.
std::optional<ir::Module> share_slices(const ir::Module& module);

/// For a GPU: gives each nest a flat version, which runs when its rows are few and long, or uneven, and flattens
/// Expands. With `always`, for tests, the flat versions run at any size.
ir::Module flatten(const ir::Module& module, bool always);

/// For a GPU: turns a histogram that cannot update its arrays one by one into a sort, a scan and a scatter.
std::optional<ir::Module> sort_histograms(const ir::Module& module);

/// Moves updates after the reads of their array and into the branch that chooses them, so that they can be in place,
/// and independent calls and foreign steps next to each other, so that they can run at once.
void delay_updates_and_calls(ir::Module& module);

}  // namespace weft::passes
