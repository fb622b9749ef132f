#pragma once

#include "nest/walk.hpp"
#include "nest/writer.hpp"

namespace weft::nest {

inline bool is_barrier(const Statement& statement) { return statement.kind == Kind::Barrier; }
/// Whether it is a Barrier, or a branch or loop around one.
inline bool holds_barrier(const Statement& statement) { return holds_within(statement, is_barrier); }

/// How a back end runs the work-items of a group.
class WorkItems {
 public:
  virtual ~WorkItems() = default;

  /// Room for one scalar of each work-item. All are made before anything else is written.
  virtual Id new_cell(ScalarType type) = 0;
  // Within for_each.
  virtual Id read(Id cell) = 0;
  virtual void write(Id cell, Id value) = 0;

  /// Has every work-item run what `work` writes for its place in the group. `stretch` is much the same code.
  virtual void for_each(const Block& stretch, const std::function<void(const Ids& place)>& work) = 0;
  virtual void barrier() = 0;
  /// What the cell holds. Fails with the message unless that is the same for all.
  virtual Id agreed(Id cell, int message) = 0;
  /// The group is about to enter or repeat a loop that might never end, had a check failed.
  virtual void stop_if_failed() {}
  /// Whether the group goes through the barriers on both sides of a branch, and skips only the work between them.
  virtual bool takes_both_sides() const { return false; }
};

/// Writes the code of one work-item, whose place in the group is `place`, as the code of the group.
///
/// The branches and loops around barriers, and what all work-items work out alike, stay at the level of the group. The
/// stretches between go to `items`. A value that one stretch leaves for another is worked out again or kept in a cell.
void split_at_barriers(Writer& out, Block work_item, const Ids& place, WorkItems& items);

}  // namespace weft::nest
