// The parallel forms, as loops.

#include "ir/walk.hpp"
#include "nest/in_place.hpp"
#include "nest/lowering.hpp"
#include "support/lists.hpp"

namespace weft::nest {

void Lowering::lower_form(ir::Id id) {
  const ir::Node& form = module[id];
  const auto part = partial_rows_.extract(id);
  const Range all = part ? part.mapped() : Range{out.i64(0), scalar(form.operands[0])};
  Lowereds results = form.kind == ir::Kind::Accumulate ? Lowereds() : mapped_outputs(form);
  // A row that is made elsewhere is copied whole, over the parts that others make.
  for (std::size_t k = 0; part && k < results.size(); ++k) {
    if (!lies_in_its_place(form.results[k], results[k])) internal_fault("a part of a row cannot be made in its place");
  }
  switch (form.kind) {
    case ir::Kind::Generate:
    case ir::Kind::Reduce:
      results = joined(mapped(map_and_reduce(form, all, results), [](Id total) { return Lowered{total}; }), results);
      break;
    case ir::Kind::Scan:
      scan(
          form, all, neutrals(form), [&](Id i) { return expand_scalars(form.regions[0], {i}); }, results);
      break;
    case ir::Kind::Compact: results = with_counts(form, results, compact(form, all, results)); break;
    case ir::Kind::Expand: expand_rows(form, all, results); break;
    default: results = take_destinations(form); accumulate(form, all, results);
  }
  define(form.results, results);
}

std::vector<std::pair<ir::Id, Ids>> Lowering::output_shapes(const ir::Node& form) {
  Id length = scalar(form.operands[form.kind == ir::Kind::Expand ? 1 : 0]);
  if (form.kind == ir::Kind::Compact) length = out.plus(length, out.i64(kAppendSlack));
  auto row_size = form.operands.begin() + 1 + form.accumulators;
  std::vector<std::pair<ir::Id, Ids>> shapes;
  for (const ir::Id result : form.results) {
    if (!module[result].type.is_array()) continue;
    Ids sizes{length};
    for (int axis = 1; axis < module[result].type.rank; ++axis) sizes.push_back(scalar(*row_size++));
    shapes.emplace_back(result, sizes);
  }
  return shapes;
}

Lowereds Lowering::mapped_outputs(const ir::Node& form) {
  return mapped(output_shapes(form), [&](const std::pair<ir::Id, Ids>& shape) {
    return output(shape.first, shape.second, overwritable_inputs(module, form, module[shape.first].position));
  });
}

Lowereds Lowering::take_destinations(const ir::Node& form) {
  return mapped(ir::array_operands(module, form), [&](ir::Id destination) { return take_writable(destination); });
}

Ids Lowering::neutrals(const ir::Node& form) { return scalars(weft::take(drop(form.operands, 1), form.accumulators)); }

Ids Lowering::combine(const ir::Node& form, const Ids& left, const Ids& right) {
  return expand_scalars(form.regions[1], joined(left, right));
}

Statement Lowering::with_combiner(Statement statement, const Ids& accumulators, const Ids& neutrals,
                                  const Combine& combine) {
  statement.accumulators = accumulators;
  statement.neutrals = neutrals;
  statement.params = mapped(joined(accumulators, accumulators), [&](Id id) { return out.fresh_like(id); });
  statement.blocks.push_back(out.block([&] {
    const std::size_t count = accumulators.size();
    out.add({Kind::Yield, combine(weft::take(statement.params, count), drop(statement.params, count))});
  }));
  return statement;
}

Statement Lowering::with_operator_of(const ir::Node& form, Statement statement, const Ids& accumulators) {
  return with_combiner(std::move(statement), accumulators, neutrals(form),
                       [&](const Ids& left, const Ids& right) { return combine(form, left, right); });
}

/// What writes a loop's Fold. The operator is lowered now, before the loop: it is also copied to outside the loop, so
/// it must share no computation with the body.
std::function<Ids(const Ids&)> Lowering::folder(const ir::Node& form, const Ids& accumulators) {
  if (accumulators.empty()) return [](const Ids&) { return Ids(); };
  return [this, blank = with_operator_of(form, {Kind::Fold}, accumulators)](const Ids& elements) {
    Statement fold = blank;
    fold.operands = elements;
    return out.add(std::move(fold), mapped(joined(elements, elements), [&](Id id) { return out.kind_of(id); }));
  };
}

Ids Lowering::reduce(const ir::Node& form, Range range, const std::function<Ids(Id index)>& element) {
  const Ids totals = out.declare(neutrals(form));
  const bool any_order = form.commutative && !totals.empty();
  const auto fold = any_order || !writes_kernel() ? nullptr : folder(form, totals);
  const auto trip = [&](Id i) {
    const Ids elements = element(i);
    if (totals.empty()) return;
    if (!fold) return out.assign(totals, combine(form, out.read(totals), elements));
    fold(elements);
  };
  out.for_loop(range.begin, range.end, trip,
               any_order && writes_kernel() ? with_operator_of(form, parallel_loop(form, range), totals)
                                            : parallel_loop(form, range));
  return out.read(totals);
}

Ids Lowering::map_and_reduce(const ir::Node& form, Range range, const Lowereds& outputs) {
  const ir::Ids rows = drop(module[form.regions[0]].results, form.accumulators);
  return reduce(form, range, [&](Id i) {
    const Lowereds places = mapped(outputs, [&](const Lowered& array) { return row(array, {i}); });
    const auto outer_places = places_;
    for (std::size_t k = 0; k < rows.size(); ++k) offer_place(rows[k], places[k]);
    Ids elements;
    expand(form.regions[0], {{i}}, [&](const Lowereds& values) {
      for (std::size_t k = 0; k < places.size(); ++k) write(places[k], values[form.accumulators + k]);
      elements = flatten(weft::take(values, form.accumulators));
    });
    places_ = outer_places;
    return elements;
  });
}

void Lowering::scan(const ir::Node& form, Range range, const Ids& start, const std::function<Ids(Id index)>& element,
                    const Lowereds& outputs) {
  const Ids running = out.declare(start);
  const auto fold = folder(form, running);
  const auto trip = [&](Id i) {
    const Ids both = fold(element(i));
    const Ids prefixes = form.exclusive ? weft::take(both, start.size()) : drop(both, start.size());
    const Ids values = expand_scalars(form.regions[2], joined({i}, prefixes));
    for (std::size_t k = 0; k < outputs.size(); ++k) write(row(outputs[k], {i}), {values[k]});
  };
  out.for_loop(range.begin, range.end, trip, parallel_loop(form, range));
}

void Lowering::append_if(Id keep, Id count, const Lowereds& outputs, const Ids& values) {
  const Id so_far = out.read(count);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    out.add({Kind::Append, {outputs[k].id, out.plus(outputs[k].offset, so_far), keep, values[k]}});
  }
  out.assign(count, out.plus(so_far, out.add({Kind::Tally, {keep}}, {{ScalarType::I64}})[0]));
}

Ids Lowering::compact(const ir::Node& form, Range range, const Lowereds& outputs) {
  const Ids counts = mapped(form.groups, [&](int) { return out.declare(out.i64(0)); });
  const auto trip = [&](Id i) {
    Ids values = expand_scalars(form.regions[0], {i});
    Lowereds vectors = outputs;
    for (std::size_t group = 0; group < counts.size(); ++group) {
      const std::size_t size = form.groups[group];
      append_if(values[0], counts[group], weft::take(vectors, size), drop(values, 1));
      values = drop(values, 1 + size);
      vectors = drop(vectors, size);
    }
  };
  out.for_loop(range.begin, range.end, trip, parallel_loop(form, range));
  return out.read(counts);
}

Lowereds Lowering::with_counts(const ir::Node& form, const Lowereds& outputs, const Ids& counts) {
  Lowereds results;
  auto output = outputs.begin();
  for (std::size_t group = 0; group < counts.size(); ++group) {
    results.push_back({counts[group]});
    for (int k = 0; k < form.groups[group]; ++k, ++output)
      results.push_back({output->id, output->offset, {counts[group]}});
  }
  return results;
}

void Lowering::accumulate(const ir::Node& form, Range range, const Lowereds& destinations) {
  constexpr std::size_t kLightBody = 12;
  constexpr int kEntriesAtOnce = 256;
  const ir::Region& body = module[form.regions[0]];
  const auto is_heavy = [](const ir::Node& node) {
    return node.has_results() || cost_of(node.op, node.type.element) > 4;
  };
  const bool has_rows = destinations[0].sizes.size() > 1;
  if (form.unique || has_rows ||
      (body.nodes.size() <= kLightBody && !ir::any_node(module, form.regions[0], is_heavy))) {
    Statement loop = parallel_loop(form, range);
    loop.parallel = form.unique;
    return out.for_loop(
        range.begin, range.end, [&](Id i) { accumulate_one(form, i, destinations); }, std::move(loop));
  }
  // Entries must be applied one by one, but they can be worked out on vectors first.
  const auto stretch = [&](Id first) {
    const Range part{first, out.min(out.plus(first, out.i64(kEntriesAtOnce)), range.end)};
    const Lowereds kept = mapped(body.results, [&](ir::Id id) {
      return allocate(module[id].type.element, {out.i64(kEntriesAtOnce)}, form.site);
    });
    const auto work_out = [&](Id i) {
      const Ids entry = expand_scalars(form.regions[0], {i});
      for (std::size_t k = 0; k < kept.size(); ++k) out.store(kept[k].id, out.minus(i, first), entry[k]);
    };
    out.for_loop(part.begin, part.end, work_out, parallel_loop(form, part));
    out.for_loop(out.i64(0), out.minus(part.end, first), [&](Id k) {
      accumulate_entry(form, mapped(kept, [&](const Lowered& values) { return Lowered{load(values, {k})}; }),
                       destinations);
    });
    for (const Lowered& values : kept) out.release(values.id);
  };
  out.for_loop(range.begin, range.end, stretch, {.step = kEntriesAtOnce});
}

void Lowering::accumulate_one(const ir::Node& form, Id index, const Lowereds& destinations) {
  expand(form.regions[0], {{index}}, [&](const Lowereds& entry) { accumulate_entry(form, entry, destinations); });
}

void Lowering::accumulate_entry(const ir::Node& form, const Lowereds& entry, const Lowereds& destinations) {
  const Id position = entry[0].id;
  const Lowereds values = drop(entry, 1);
  const auto apply = [&] {
    const Lowereds places = mapped(destinations, [&](const Lowered& array) { return row(array, {position}); });
    if (form.regions.size() == 1) {
      for (std::size_t k = 0; k < places.size(); ++k) write(places[k], values[k]);
      return;
    }
    for_each_element(places[0].sizes, [&](Id element) {
      const auto at = [&](const Lowered& value) { return element_of(value, element); };
      const Ids old = mapped(places, at);
      const Ids combined = combine(form, old, mapped(values, at));
      for (std::size_t k = 0; k < places.size(); ++k) {
        out.store(places[k].id, out.plus(places[k].offset, element), combined[k]);
      }
    });
  };
  const Id is_kept = out.at_most(out.i64(0), position);
  if (form.regions.size() == 1 || out.program().integer(is_kept) != 1) return out.if_else(is_kept, apply);
  // Nothing fuses across blocks. The operator must not, since other versions of this loop store the values first.
  out.add({.kind = Kind::If, .operands = {is_kept}, .blocks = {out.block(apply), Block()}});
}

void Lowering::expand_rows(const ir::Node& form, Range range, const Lowereds& outputs) {
  const auto copy_rows = [&](const Lowereds& values) {
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      // The offsets come from another evaluation of the lengths, which may have rounded differently.
      const Id fits = out.compute(ScalarOp::Le, {out.plus(values[0].id, values[k + 1].sizes[0]), outputs[k].sizes[0]});
      out.add({.kind = Kind::Check,
               .operands = {fits},
               .message = out.message(form.site, "the size of a row depends on rounding; use strict math", {})});
      write(row(outputs[k], {values[0].id}), values[k + 1]);
    }
  };
  out.for_loop(
      range.begin, range.end, [&](Id i) { expand(form.regions[0], {{i}}, copy_rows); }, parallel_loop(form, range));
}

}  // namespace weft::nest
