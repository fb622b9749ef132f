// Parallel forms as launches.

#include <algorithm>

#include "compile/planner.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::compile {

using nest::Kind;

namespace {

/// The plan combines the chunks' totals itself.
constexpr int kMostPartialTotals = 256;
/// With fewer rows than this, long rows are each spread over the threads instead.
constexpr int kFewRows = 16;
constexpr int kDeepestPlannedRows = 3;
constexpr int kRowsOfTallTile = 1024;
constexpr int kBytesBeyondCache = 24 << 20;
constexpr int kElementsInCache = 1 << 14;

bool has_inner_form(const ir::Module& module, const ir::Node& form) {
  return ir::any_node(module, form.regions[0], [](const ir::Node& node) { return node.is_parallel(); });
}

bool is_cheap(const ir::Module& module, ir::RegionId region) {
  constexpr std::size_t kFewNodes = 8;
  const auto is_dear = [](const ir::Node& node) {
    return node.has_results() || node.kind == ir::Kind::Trace || cost_of(node.op, node.type.element) > 1;
  };
  return module[region].nodes.size() <= kFewNodes && !ir::any_node(module, region, is_dear);
}

}  // namespace

Planner::Id Planner::chunk_size(Id count, Id work_each, int unit, int most_chunks) {
  const Id grain = out.cast(ScalarType::I64, out.compute(ScalarOp::Div, {out.f64(kGrain), work_each}));
  const Id least = out.max(grain, out.compute(ScalarOp::Div, {count, out.i64(most_chunks)}));
  return out.times(out.plus(out.compute(ScalarOp::Div, {least, out.i64(unit)}), out.i64(1)), out.i64(unit));
}

Planner::Id Planner::cache_sized_chunk(const ir::Node& form) {
  constexpr int kUnit = 64;
  const Id work = out.times(work_per_index(form), out.f64(0.25));
  return out.min(chunk_size(out.i64(0), work, has_inner_form(module, form) ? 1 : kUnit, 1), out.i64(kElementsInCache));
}

Planner::Lowereds Planner::streamed_outputs(const ir::Node& form) {
  Lowereds outputs = mapped_outputs(form);
  for (Lowered& array : outputs) {
    const Id is_large = out.less(out.i64(kBytesBeyondCache / byte_size(out.type(array.id))), out.product(array.sizes));
    array.streaming = array.streaming == Id::None ? is_large : out.compute(ScalarOp::And, {array.streaming, is_large});
  }
  return outputs;
}

Planner::Lowereds Planner::plan_map(const ir::Node& form) {
  const Lowereds outputs = streamed_outputs(form);
  const ir::Id inner = tileable_rows(form);
  const auto as_values = [](const Ids& totals) { return mapped(totals, [](Id total) { return Lowered{total}; }); };
  const auto across_rows = [&] {
    if (inner == ir::Id::None) return as_values(launch_rows(form, outputs));
    launch_tiles(form, inner, outputs);
    return Lowereds{};
  };
  const Id count = scalar(form.operands[0]);
  const auto within_rows = [&] {
    ++planned_rows_;
    const Ids totals = map_and_reduce(form, {out.i64(0), count}, outputs);
    --planned_rows_;
    return as_values(totals);
  };

  Id few_long_rows = out.boolean(false);
  const ir::Node& innermost = inner == ir::Id::None ? form : module[inner];
  if (has_inner_form(module, innermost) && planned_rows_ < kDeepestPlannedRows) {
    Id rows = out.cast(ScalarType::F64, count);
    if (inner != ir::Id::None) rows = out.times(rows, out.cast(ScalarType::F64, scalar(innermost.operands[0])));
    few_long_rows = out.compute(
        ScalarOp::And, {out.less(rows, out.f64(kFewRows)), out.less(out.f64(kFewRows * kGrain), work_per_index(form))});
  }
  return joined(choose(few_long_rows, within_rows, across_rows), outputs);
}

Planner::Ids Planner::launch_rows(const ir::Node& form, const Lowereds& outputs) {
  const Id count = scalar(form.operands[0]);
  const Lowereds partials = mapped(neutrals(form), [&](Id neutral) {
    return allocate(out.type(neutral), {out.i64(kMostPartialTotals)}, form.site);
  });
  const Outlined kernel = outline_chunks(form, partials.empty() ? "map" : "reduce", [&](Range range, Id chunk) {
    const Ids totals = map_and_reduce(form, range, outputs);
    for (std::size_t k = 0; k < totals.size(); ++k) out.store(partials[k].id, chunk, totals[k]);
  });
  const Id size = chunk_size(count, work_per_index(form), kernel.granularity.rows,
                             partials.empty() ? kMostChunks : kMostPartialTotals);
  launch(kernel, count, size);
  if (partials.empty()) return {};

  const auto partials_of = [&](Id chunk) {
    return mapped(partials, [&](const Lowered& all) { return load(all, {chunk}); });
  };
  const Ids totals = mapped(partials_of(out.i64(0)), [&](Id first) { return out.declare(first); });
  out.if_else(out.less(size, count), [&] {
    out.for_loop(out.i64(1), out.pieces(count, size), [&](Id chunk) {
      const Ids so_far = out.read(totals);
      out.assign(totals, combine(form, so_far, partials_of(chunk)));
    });
  });
  for (const Lowered& all : partials) out.release(all.id);
  return out.read(totals);
}

/// The Generate that makes this one's rows, if any part of a row can be made without the rest.
ir::Id Planner::tileable_rows(const ir::Node& form) {
  const ir::Region& body = module[form.regions[0]];
  if (form.kind != ir::Kind::Generate || form.ragged || body.nodes.empty()) return ir::Id::None;
  const ir::Node& inner = module[body.nodes.back()];
  const auto is_plain = [&](ir::Id id) {
    return !module[id].has_results() && !module[id].type.is_array() && module[id].kind != ir::Kind::Trace;
  };
  const auto is_known = [&](ir::Id size) {
    return module.constant(size) || contains(ir::free_values(module, form.regions[0]), size);
  };
  if (inner.kind != ir::Kind::Generate || inner.results != body.results ||
      !std::all_of(body.nodes.begin(), body.nodes.end() - 1, is_plain) ||
      !std::all_of(inner.operands.begin(), inner.operands.end(), is_known)) {
    return ir::Id::None;
  }
  // Each tile must be written straight into the result.
  const auto rows = output_shapes(inner);
  const auto wholes = output_shapes(form);
  const auto fills = [&](const auto& row, const auto& whole) { return fills_place(row.second, drop(whole.second, 1)); };
  return std::equal(rows.begin(), rows.end(), wholes.begin(), fills) ? body.nodes.back() : ir::Id::None;
}

void Planner::launch_tiles(const ir::Node& form, ir::Id inner, const Lowereds& outputs) {
  const Id rows = scalar(form.operands[0]);
  const Id columns = scalar(form.operands[1]);
  // The size of a tile follows from the kernel's schedule, so stand-ins take its place until that is known.
  const Ids tiling{out.fresh(ScalarType::I64), out.fresh(ScalarType::I64), out.fresh(ScalarType::I64)};
  Outlined kernel = outline_chunks(form, "map in tiles", [&](Range, Id tile) {
    const auto part = [&](ScalarOp op, Id size, Id all) {
      const Id begin = out.times(out.compute(op, {tile, tiling[2]}), size);
      return Range{begin, out.plus(begin, out.min(size, out.minus(all, begin))), op == ScalarOp::Div ? 0 : 1};
    };
    limit_rows(inner, part(ScalarOp::Rem, tiling[1], columns));
    map_and_reduce(form, part(ScalarOp::Div, tiling[0], rows), outputs);
  });

  const nest::Granularity unit = kernel.granularity;
  const auto as_float = [&](Id size) { return out.cast(ScalarType::F64, out.max(size, out.i64(1))); };
  const Id row_work = work_per_index(form);
  const Id element_work = out.compute(ScalarOp::Div, {row_work, as_float(columns)});
  Id height = Id::None;
  Id width = Id::None;
  if (unit.tall_tiles) {
    const Id even_height = out.pieces(rows, out.pieces(rows, out.i64(kRowsOfTallTile)));
    height = out.times(out.pieces(even_height, out.i64(unit.rows)), out.i64(unit.rows));
    width = chunk_size(columns, out.times(element_work, as_float(height)), unit.columns, kMostChunks);
  } else {
    height = chunk_size(rows, row_work, unit.rows, kMostChunks);
    const Id part_of_row = chunk_size(columns, out.times(element_work, as_float(out.min(height, rows))), unit.columns,
                                      kFewRows * kFewRows);
    const Id few_rows = out.less(rows, out.i64(std::int64_t{kFewRows} * unit.rows));
    width = out.compute(ScalarOp::Select, {few_rows, part_of_row, out.max(columns, out.i64(1))});
  }
  const Ids actual{height, width, out.pieces(columns, width)};
  for (std::size_t k = 0; k < tiling.size(); ++k) {
    std::replace(kernel.arguments.begin(), kernel.arguments.end(), tiling[k], actual[k]);
  }
  launch(kernel, out.times(out.pieces(rows, height), actual[2]), out.i64(1));
}

void Planner::in_turn(Id chunk, const std::function<void()>& work) {
  out.add({Kind::AwaitTurn, {chunk}});
  work();
  out.add({Kind::PassTurn, {chunk}});
}

Planner::Lowereds Planner::one_cell_each(const Ids& values, const SitePtr& site) {
  return mapped(values, [&](Id value) {
    Lowered cell = row(allocate(out.type(value), {out.i64(1)}, site), {out.i64(0)});
    write(cell, {value});
    return cell;
  });
}

/// Each chunk adds up its elements, waits for the total of the chunks before it, and then scans from the cache.
Planner::Lowereds Planner::plan_scan(const ir::Node& form) {
  const Id count = scalar(form.operands[0]);
  const Lowereds outputs = streamed_outputs(form);
  const Lowereds carries = one_cell_each(neutrals(form), form.site);
  const bool keeps_elements = !is_cheap(module, form.regions[0]);
  const Outlined kernel = outline_chunks(form, "scan", [&](Range range, Id chunk) {
    Lowereds kept;
    for (const Lowered& carry : keeps_elements ? carries : Lowereds()) {
      kept.push_back(allocate(out.type(carry.id), {out.minus(range.end, range.begin)}, form.site));
    }
    const auto compute = [&](Id i) {
      Ids elements = expand_scalars(form.regions[0], {i});
      for (std::size_t k = 0; k < kept.size(); ++k) out.store(kept[k].id, out.minus(i, range.begin), elements[k]);
      return elements;
    };
    const auto recall = [&](Id i) {
      return mapped(kept, [&](const Lowered& elements) { return out.load(elements.id, out.minus(i, range.begin)); });
    };
    // Nothing needs the total of the last chunk.
    const Id needed = keeps_elements ? out.boolean(true) : out.less(range.end, count);
    const Ids total =
        reduce(form, {range.begin, out.compute(ScalarOp::Select, {needed, range.end, range.begin})}, compute);
    Ids before;
    in_turn(chunk, [&] {
      before = mapped(carries, [&](const Lowered& carry) { return load(carry, {}); });
      const Ids after = combine(form, before, total);
      for (std::size_t k = 0; k < carries.size(); ++k) write(carries[k], {after[k]});
    });
    scan(
        form, range, before, [&](Id i) { return keeps_elements ? recall(i) : compute(i); }, outputs);
    for (const Lowered& elements : kept) out.release(elements.id);
  });
  launch(kernel, count, cache_sized_chunk(form));
  for (const Lowered& carry : carries) out.release(carry.id);
  return outputs;
}

/// Each chunk compacts into the cache, waits to learn where its part starts, and copies it there.
Planner::Lowereds Planner::plan_compact(const ir::Node& form) {
  const Lowereds outputs = streamed_outputs(form);
  const Lowereds totals = one_cell_each(Ids(form.groups.size(), out.i64(0)), form.site);
  const auto read_totals = [&] { return mapped(totals, [&](const Lowered& total) { return load(total, {}); }); };
  const Outlined kernel = outline_chunks(form, "compact", [&](Range range, Id chunk) {
    const Id room = out.plus(out.minus(range.end, range.begin), out.i64(nest::kAppendSlack));
    const Lowereds kept =
        mapped(outputs, [&](const Lowered& all) { return allocate(out.type(all.id), {room}, form.site); });
    const Ids counts = compact(form, range, kept);
    Ids starts;
    in_turn(chunk, [&] {
      starts = read_totals();
      for (std::size_t group = 0; group < totals.size(); ++group)
        write(totals[group], {out.plus(starts[group], counts[group])});
    });
    std::size_t vector = 0;
    for (std::size_t group = 0; group < totals.size(); ++group) {
      for (int k = 0; k < form.groups[group]; ++k, ++vector) {
        write(row(outputs[vector], {starts[group]}), {kept[vector].id, kept[vector].offset, {counts[group]}});
        out.release(kept[vector].id);
      }
    }
  });
  launch(kernel, scalar(form.operands[0]), cache_sized_chunk(form));
  const Ids counts = read_totals();
  for (const Lowered& total : totals) out.release(total.id);
  return shrunk(with_counts(form, outputs, counts));
}

Planner::Lowereds Planner::plan_expand(const ir::Node& form) {
  const Id count = scalar(form.operands[0]);
  const Lowereds outputs = mapped_outputs(form);
  const Outlined kernel = outline_chunks(form, "expand", [&](Range range, Id) { expand_rows(form, range, outputs); });
  const Id row_length = out.compute(ScalarOp::Div, {scalar(form.operands[1]), out.max(count, out.i64(1))});
  const Id work = work_of(form.regions[0], out.cast(ScalarType::F64, row_length));
  launch(kernel, count, chunk_size(count, work, kernel.granularity.rows, kMostChunks));
  return outputs;
}

}  // namespace weft::compile
