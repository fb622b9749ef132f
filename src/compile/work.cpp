// Formulas for how much work a region does, over sizes that the plan knows as it runs.

#include "compile/ceiling.hpp"
#include "compile/planner.hpp"
#include "ir/groups.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::compile {

namespace {

constexpr double kUnknownExtent = 32;
constexpr double kWhileTrips = 64;
constexpr double kCallWork = 500;
constexpr double kSortWorkPerElement = 50;

}  // namespace

Planner::Id Planner::work_of(ir::RegionId region, Id guess) {
  const ir::Ids known = ir::free_values(module, region);
  const ir::Id form = module[region].owner;
  const auto in_plan = [&](ir::Id id) {
    const bool is_operand = form != ir::Id::None && contains(module[form].operands, id);
    return module.constant(id) || contains(known, id) || is_operand ? scalar(id) : Id::None;
  };
  const auto extent = [&](ir::Id size) {
    if (size == ir::Id::None) return guess;
    if (in_plan(size) == Id::None) {
      const Id ceiling = ceiling_of(module, out, size, in_plan);
      return ceiling == Id::None ? guess : out.min(guess, out.max(ceiling, out.f64(0)));
    }
    const Id count = out.cast(ScalarType::F64, scalar(size));
    // A negative count would cancel other work, and chunk sizes divide by the total.
    return module[size].kind == ir::Kind::Size ? count : out.max(count, out.f64(0));
  };
  const std::function<Id(ir::RegionId)> total = [&](ir::RegionId part) {
    double fixed = 1;
    Id work = out.f64(0);
    for (const ir::Id id : module[part].nodes) {
      const ir::Node& node = module[id];
      Id inside = out.f64(node.has_results() ? 1 : 0);
      for (const ir::RegionId inner : node.regions) inside = out.plus(inside, total(inner));
      if (node.is_parallel() || node.kind == ir::Kind::For) inside = out.times(inside, extent(node.operands[0]));
      if (node.kind == ir::Kind::Groups) {
        for (const ir::Id size : grid_part(node, ir::GridPart::GridSize)) inside = out.times(inside, extent(size));
      }
      if (node.kind == ir::Kind::While) inside = out.times(inside, out.f64(kWhileTrips));
      if (node.kind == ir::Kind::Call) inside = out.plus(out.times(guess, out.f64(kUnknownExtent)), out.f64(kCallWork));
      if (node.kind == ir::Kind::Sort) inside = out.times(extent(node.shape[0]), out.f64(kSortWorkPerElement));
      if (const auto& constant = out.program()[inside].constant) {
        fixed += constant->as_float() + (node.kind == ir::Kind::Scalar ? cost_of(node.op, node.type.element) : 1);
      } else {
        work = out.plus(work, inside);
      }
    }
    return out.plus(work, out.f64(fixed));
  };
  return total(region);
}

Planner::Id Planner::total_elements(const Lowereds& values) {
  Id total = out.f64(1);
  for (const Lowered& value : values) {
    if (value.is_array()) total = out.plus(total, out.cast(ScalarType::F64, out.product(value.sizes)));
  }
  return total;
}

Planner::Id Planner::total_elements(const ir::Node& reader) {
  return total_elements(mapped(ir::inputs_of(module, reader), [&](ir::Id id) { return value(id); }));
}

Planner::Id Planner::work_per_index(const ir::Node& form) {
  // A row whose length only the kernel knows is taken to be its share of the arrays that are read.
  const Id count = out.cast(ScalarType::F64, out.max(scalar(form.operands[0]), out.i64(1)));
  const Id guess = out.max(out.compute(ScalarOp::Div, {total_elements(form), count}), out.f64(kUnknownExtent));
  Id work = out.f64(0);
  for (const ir::RegionId region : form.regions) work = out.plus(work, work_of(region, guess));
  return work;
}

}  // namespace weft::compile
