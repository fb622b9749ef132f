// Scatter and histogram as launches. Threads must never write to one place, and the result must not depend on their
// number.

#include <algorithm>
#include <set>

#include "compile/planner.hpp"
#include "ir/walk.hpp"
#include "nest/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::compile {

using nest::Kind;

namespace {

constexpr int kMostPrivateCopies = 64;
/// A private copy must receive this many entries for each of its bins, to repay filling and merging it.
constexpr int kEntriesPerBin = 8;
constexpr int kEntriesPerSweep = 2048;
/// Every task reads every position, so more tasks than this gain nothing.
constexpr int kMostDestinationTasks = 16;

/// Whether the values need a reduction or scan of floats in the region. How that rounds depends on which loop gets the
/// lanes, so two kernels may not agree on it.
bool follow_the_schedule(const ir::Module& module, const ir::Region& region, const ir::Ids& values) {
  const auto combines_floats = [&](const ir::Node& node) {
    if (node.accumulators == 0) return false;
    const ir::Ids neutrals = take(drop(node.operands, 1), node.accumulators);
    return std::any_of(neutrals.begin(), neutrals.end(), [&](ir::Id id) { return is_float(module[id].type.element); });
  };
  std::set<ir::Id> needed;
  const auto need = [&](const ir::Ids& ids) {
    for (const ir::Id id : ids) needed.insert(ir::producer_of(module, id));
  };
  need(values);
  for (auto id = region.nodes.rbegin(); id != region.nodes.rend(); ++id) {
    if (!needed.contains(*id)) continue;
    if (ir::holds_within(module, module[*id], combines_floats)) return true;
    need(ir::inputs_of(module, module[*id]));
  }
  return false;
}

}  // namespace

Planner::Lowereds Planner::plan_accumulate(const ir::Node& form) {
  const Id count = scalar(form.operands[0]);
  Lowereds destinations = take_destinations(form);
  const Outlined plain = outline_chunks(form, form.regions.size() == 1 ? "scatter" : "histogram",
                                        [&](Range range, Id) { accumulate(form, range, destinations); });
  const Id grain = chunk_size(count, work_per_index(form), plain.granularity.rows, kMostPrivateCopies);
  if (form.unique) {
    launch(plain, count, grain);
    return destinations;
  }
  const Id grains = out.pieces(count, grain);
  const auto in_source_order = [&] {
    const auto on_one_thread = [&] { launch(plain, count, out.max(count, out.i64(1))); };
    const ir::Region& entry = module[form.regions[0]];
    // A task could pick an entry for one position, and apply it at another task's.
    if (follow_the_schedule(module, entry, {entry.results[0]})) return on_one_thread();
    const Id threads = out.add({Kind::Threads}, {{ScalarType::I64}})[0];
    const Id tasks = out.min(out.min(threads, grains), out.i64(kMostDestinationTasks));
    // The threads may choose the kernel only if both give the same bits.
    const Id shares = follow_the_schedule(module, entry, entry.results) ? grains : tasks;
    out.if_else(
        out.less(out.i64(1), shares), [&] { accumulate_by_destination(form, destinations, tasks); }, on_one_thread);
  };
  if (form.regions.size() == 1) {
    in_source_order();
    return destinations;
  }
  const Id bins = out.max(destinations[0].sizes[0], out.i64(1));
  const Id affordable =
      out.compute(ScalarOp::Div, {out.compute(ScalarOp::Div, {count, bins}), out.i64(kEntriesPerBin)});
  const Id copies = out.min(grains, affordable);
  out.if_else(
      out.less(out.i64(1), copies), [&] { accumulate_privately(form, destinations, copies); }, in_source_order);
  return destinations;
}

/// Each chunk fills bins of its own, and those are merged in order.
void Planner::accumulate_privately(const ir::Node& form, const Lowereds& bins, Id copies) {
  const Id count = scalar(form.operands[0]);
  const Id size = out.pieces(count, copies);
  const Id chunks = out.pieces(count, size);
  const Id elements = out.product(bins[0].sizes);
  // A cache line between two copies keeps their threads apart.
  const Id pitch = out.plus(elements, out.i64(64));
  const Lowereds all = mapped(bins, [&](const Lowered& array) {
    return allocate(out.type(array.id), {chunks, pitch}, form.site);
  });
  const Outlined fill = outline_chunks(form, "histogram in private copies", [&](Range range, Id chunk) {
    Lowereds own;
    for (std::size_t k = 0; k < bins.size(); ++k) {
      own.push_back({all[k].id, row(all[k], {chunk}).offset, bins[k].sizes});
      write(own[k], bins[k]);
    }
    accumulate(form, range, own);
  });
  launch(fill, count, size);

  const auto merge_element = [&](Id element) {
    const auto values_in = [&](Id chunk) {
      return mapped(all, [&](const Lowered& array) { return load(array, {chunk, element}); });
    };
    const Ids totals = mapped(values_in(out.i64(0)), [&](Id first) { return out.declare(first); });
    out.for_loop(out.i64(1), chunks, [&](Id chunk) {
      const Ids so_far = out.read(totals);
      out.assign(totals, combine(form, so_far, values_in(chunk)));
    });
    for (std::size_t k = 0; k < bins.size(); ++k)
      out.store(bins[k].id, out.plus(bins[k].offset, element), out.read(totals[k]));
  };
  const Outlined merge = outline_chunks(form, "merge of histograms", [&](Range range, Id) {
    out.for_loop(range.begin, range.end, merge_element, parallel_loop(form, range));
  });
  launch(merge, elements,
         chunk_size(elements, out.cast(ScalarType::F64, chunks), merge.granularity.rows, kMostPrivateCopies));
  for (const Lowered& array : all) out.release(array.id);
}

/// Each task owns a range of positions. It picks out the entries for those, a sweep at a time, and applies them in
/// order.
void Planner::accumulate_by_destination(const ir::Node& form, const Lowereds& destinations, Id tasks) {
  const Id count = scalar(form.operands[0]);
  const Id positions = destinations[0].sizes[0];
  const Outlined kernel = outline_chunks(form, "scatter by destination", [&](Range own, Id) {
    const Lowered picked = allocate(ScalarType::I64, {out.i64(kEntriesPerSweep + nest::kAppendSlack)}, form.site);
    const auto sweep = [&](Id first) {
      const Id found = out.declare(out.i64(0));
      const auto pick = [&](Id i) {
        Lowereds entry;
        nest::Block body =
            out.block([&] { expand(form.regions[0], {{i}}, [&](const Lowereds& all) { entry = all; }); });
        // Or the position could come out differently here than where the entry is applied.
        nest::keep_rounding(body, flatten(entry));
        out.append(std::move(body));
        const Id mine =
            out.compute(ScalarOp::InBounds, {out.minus(entry[0].id, own.begin), out.minus(own.end, own.begin)});
        append_if(mine, found, {picked}, {i});
      };
      out.for_loop(first, out.min(out.plus(first, out.i64(kEntriesPerSweep)), count), pick, parallel_loop(form, {}));
      out.for_loop(out.i64(0), out.read(found), [&](Id k) { accumulate_one(form, load(picked, {k}), destinations); });
    };
    out.for_loop(out.i64(0), count, sweep, {.step = kEntriesPerSweep});
    out.release(picked.id);
  });
  launch(kernel, positions, out.pieces(positions, tasks));
}

}  // namespace weft::compile
