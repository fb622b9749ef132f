#include "gpu/lowering.hpp"

#include "ir/separable.hpp"
#include "support/lists.hpp"

namespace weft::gpu {

Ids Lowering::add_each(const Ids& left, const Ids& right) {
  Ids sums;
  for (std::size_t k = 0; k < left.size(); ++k) sums.push_back(out.plus(left[k], right[k]));
  return sums;
}

Ids Lowering::combine_all(Range range, const Ids& neutrals, const Combine& combine,
                          const std::function<Ids(Id)>& element) {
  const Ids totals = out.declare(neutrals);
  const auto trip = [&](Id i) {
    const Ids elements = element(i);
    out.assign(totals, combine(out.read(totals), elements));
  };
  out.for_loop(range.begin, range.end, trip,
               with_combiner({.parallel = true, .chunk_axis = range.chunk_axis}, totals, neutrals, combine));
  return out.read(totals);
}

Ids Lowering::add_all(Range range, ScalarType type, std::size_t count, const std::function<Ids(Id)>& element) {
  return combine_all(range, Ids(count, out.constant({type, 0})), std::bind_front(&Lowering::add_each, this), element);
}

Ids Lowering::compact(const ir::Node& form, Range range, const Lowereds& outputs) {
  const Ids counts =
      compact_as(form, range, outputs, ScalarType::I64, [&](Id i) { return expand_scalars(form.regions[0], {i}); });
  // This bounds the arrays that are made from the results, which keeps them off the heap.
  return mapped(counts, [&](Id count) { return out.min(count, range.end); });
}

Ids Lowering::compact_as(const ir::Node& form, Range range, const Lowereds& outputs, ScalarType counter,
                         const std::function<Ids(Id index)>& entry) {
  const Ids zeros(form.groups.size(), out.constant({counter, 0}));
  const Ids counts = out.declare(zeros);
  const auto trip = [&](Id i) {
    const Ids values = entry(i);
    const Ids kept = keeps_among(form, values);
    const Ids ones = mapped(kept, [&](Id keep) { return out.cast(counter, keep); });
    const Ids before =
        out.add(with_combiner({Kind::Fold, ones}, counts, zeros, std::bind_front(&Lowering::add_each, this)),
                std::vector<nest::Value>(2 * ones.size(), {counter}));
    std::size_t first = 0;
    for (std::size_t group = 0; group < kept.size(); first += form.groups[group++]) {
      out.if_else(kept[group], [&] {
        for (std::size_t k = first; k < first + form.groups[group]; ++k) {
          write(row(outputs[k], {out.cast(ScalarType::I64, before[group])}), {values[k + group + 1]});
        }
      });
    }
  };
  out.for_loop(range.begin, range.end, trip, parallel_loop(form, range));
  return out.read(counts);
}

void Lowering::accumulate(const ir::Node& form, Range range, const Lowereds& destinations) {
  Statement loop = parallel_loop(form, range);
  if (form.regions.size() == 1 ? !form.unique : !ir::is_separable(module, form.regions[1])) {
    loop.parallel = false;
    return out.for_loop(
        range.begin, range.end, [&](Id i) { accumulate_one(form, i, destinations); }, std::move(loop));
  }
  const auto add_entry = [&](const Lowereds& entry) { apply_entry(form, entry, destinations); };
  out.for_loop(
      range.begin, range.end, [&](Id i) { expand(form.regions[0], {{i}}, add_entry); }, std::move(loop));
}

void Lowering::apply_entry(const ir::Node& form, const Lowereds& entry, const Lowereds& bins) {
  const Id position = entry[0].id;
  // The test is inside, so that the loops over entries and over a row are one nest.
  for_each_element(drop(bins[0].sizes, 1), [&](Id element) {
    out.if_else(out.at_most(out.i64(0), position), [&] {
      const Ids values = mapped(drop(entry, 1), [&](const Lowered& value) { return element_of(value, element); });
      for (std::size_t k = 0; k < values.size(); ++k) {
        const Id index = out.plus(row(bins[k], {position}).offset, element);
        if (form.regions.size() == 1) {
          out.store(bins[k].id, index, values[k]);
          continue;
        }
        out.add(atomic(out, bins[k].id, index, values[k], [&](Id old, Id value) {
          Ids left = values;
          Ids right = values;
          left[k] = old;
          right[k] = value;
          return combine(form, left, right)[k];
        }));
      }
    });
  });
}

/// A merge sort of positions, in which each element finds its own place by a search of the other run.
Lowered Lowering::sorted(const ir::Node& sort) {
  const Lowered keys = value(sort.operands[0]);
  const Id count = keys.sizes[0];
  Lowered result = allocate(sort.type.element, {count}, sort.site);
  const Id order = allocate(ScalarType::I64, {out.i64(2), count}, sort.site).id;
  for_each_element({count}, [&](Id k) { out.store(order, k, k); });
  const Id run = out.declare(out.i64(1));
  const Id from = out.declare(out.i64(0));
  Block pass = out.block([&] {
    const Id length = out.read(run);
    out.add({Kind::Continue, {out.less(length, count)}});
    const Id source = out.read(from);
    merge_runs(keys, order, source, length);
    out.assign({run, from}, Ids{out.plus(length, length), out.minus(count, source)});
  });
  out.add({.kind = Kind::Loop, .blocks = {std::move(pass)}});
  const Id last = out.read(from);
  for_each_element({count}, [&](Id k) {
    const Id position = out.load(order, out.plus(last, k));
    out.store(result.id, k, sort.gives_order ? position : load(keys, {position}));
  });
  out.release(order);
  return result;
}

void Lowering::merge_runs(const Lowered& keys, Id order, Id from, Id run) {
  const Id count = keys.sizes[0];
  const auto negation = [&](Id condition) { return out.compute(ScalarOp::Not, {condition}); };
  const auto precedes = [&](Id x, Id y) {
    if (!is_float(out.type(x))) return out.less(x, y);
    return out.both(negation(out.at_most(y, x)), negation(out.compute(ScalarOp::IsNan, {x})));
  };
  for_each_element({count}, [&](Id k) {
    const Id begin = out.both(k, out.times(run, out.i64(-2)));
    const Id middle = out.min(out.plus(begin, run), count);
    const Id is_left = out.less(k, middle);
    const Id position = out.load(order, out.plus(from, k));
    const Id key = load(keys, {position});
    const Id low = out.declare(out.select(is_left, middle, begin));
    const Id high = out.declare(out.select(is_left, out.min(out.plus(middle, run), count), middle));
    Block halve = out.block([&] {
      const Ids ends = out.read(Ids{low, high});
      out.add({Kind::Continue, {out.less(ends[0], ends[1])}});
      const Id probe = out.compute(ScalarOp::Shr, {out.plus(ends[0], ends[1]), out.i64(1)});
      const Id other = load(keys, {out.load(order, out.plus(from, probe))});
      const Id is_before = out.select(is_left, precedes(other, key), negation(precedes(key, other)));
      out.assign({low, high}, Ids{out.select(is_before, out.plus(probe, out.i64(1)), ends[0]),
                                  out.select(is_before, ends[1], probe)});
    });
    out.add({.kind = Kind::Loop, .blocks = {std::move(halve)}});
    out.store(order, out.plus(out.minus(count, from), out.plus(out.minus(k, middle), out.read(low))), position);
  });
}

}  // namespace weft::gpu
