// Work-group kernels on the CPU.

#include "compile/planner.hpp"
#include "ir/groups.hpp"

namespace weft::compile {

Planner::Lowereds Planner::plan_groups(const ir::Node& kernel) {
  Lowereds arrays = take_destinations(kernel);
  const Id groups = out.product(scalars(grid_part(kernel, ir::GridPart::Groups)));
  const Id items = out.product(scalars(grid_part(kernel, ir::GridPart::GroupSize)));
  const Outlined chunks =
      outline_chunks(kernel, description_of(kernel), [&](Range range, Id) { run_groups(kernel, range, arrays); });
  // The unit is a group, so a wrong guess for an unknown loop costs at most some small chunks.
  const Id work = out.times(work_of(kernel.regions[0], out.f64(64)), out.cast(ScalarType::F64, items));
  launch(chunks, groups, chunk_size(groups, work, 1, kMostChunks));
  return arrays;
}

}  // namespace weft::compile
