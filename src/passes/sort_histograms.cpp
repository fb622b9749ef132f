#include "ir/copier.hpp"
#include "ir/separable.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "passes/segments.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

bool is_coupled_histogram(const Module& module, const Node& node) {
  return node.kind == Kind::Accumulate && node.regions.size() > 1 && !is_separable(module, node.regions[1]);
}

class HistogramSorter : public Copier {
 public:
  using Copier::Copier;

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (in_form_ || (!node.is_parallel() && node.kind != Kind::Groups)) return copy(id);
    in_form_ = true;
    is_coupled_histogram(source, node) ? sort_and_scan(node) : copy(id);
    in_form_ = false;
  }

  /// The scan takes one column of the rows after another, each in the order of the bins.
  void sort_and_scan(const Node& node) {
    const Id n = lookup(node.operands[0]);
    const Ids bins = lookup_all(drop(node.operands, 1));
    const RegionId body = copy_region(node, node.regions[0]);
    const Ids entries = builder.add_form({.kind = Kind::Generate}, joined({n}, row_sizes_of(builder, bins)), {body});
    const Id order = builder.sort(entries[0], true);
    const Id sorted =
        builder.generate(n, [&](Id k) { return Ids{builder.index(entries[0], {builder.index(order, {k})})}; })[0];
    const Id width = product_of(builder, row_sizes_of(builder, {bins[0]}));
    const Segments columns = Segments::regular(builder, width, n);
    const auto key_at = [&](Cell cell) {
      const Id bin = builder.index(sorted, {cell.column});
      return select(builder, is_less(builder, bin, builder.i64(0)), bin,
                    add(builder, multiply(builder, bin, width), cell.row));
    };
    const auto element = [&](Id position) {
      const Cell cell = columns.locate(position);
      const Id at = add(builder, multiply(builder, builder.index(order, {cell.column}), width), cell.row);
      return joined({key_at(cell)},
                    mapped(drop(entries, 1), [&](Id values) { return index_flat(builder, values, at); }));
    };
    const Ids totals = scan_by_key(
        builder, columns.total(), source_types(source[node.regions[1]].results), element,
        [&](Id, const Ids& left, const Ids& right) { return expand(node.regions[1], joined(left, right)); }, false,
        [](Id, const Ids& prefix) { return drop(prefix, 1); });
    const auto last_of_run = [&](Id position) {
      const Cell cell = columns.locate(position);
      return joined({select(builder, ends_run(builder, sorted, cell.column), key_at(cell), builder.i64(-1))},
                    mapped(totals, [&](Id total) { return builder.index(total, {position}); }));
    };
    const Ids vectors = mapped(bins, [&](Id array) { return as_vector(builder, array); });
    const Ids filled = builder.add_form({.kind = Kind::Accumulate, .unique = true}, joined({columns.total()}, vectors),
                                        {fenced_body(builder, last_of_run)});
    for (std::size_t k = 0; k < bins.size(); ++k)
      bind(node.results[k], builder.view(filled[k], builder.i64(0), builder.shape(bins[k])));
  }

  bool in_form_ = false;
};

}  // namespace

std::optional<Module> sort_histograms(const Module& module) {
  if (!any_node(module, [&](const Node& node) { return is_coupled_histogram(module, node); })) return std::nullopt;
  return rebuild<HistogramSorter>(module);
}

}  // namespace weft::passes
