// The flat form of each kind of node in a body.

#include "passes/distribute.hpp"

#include <algorithm>

#include "passes/measures.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

using Role = Outline::Role;
using Row = Stages::Row;

/// Up to this many, the elements of a reduction are stored first if they are wide work themselves.
constexpr std::int64_t kMostStoredElements = 1 << 20;

class Distributor {
 public:
  Distributor(Builder& builder, const Node& form, const Outline& outline, const Launch& launch, bool tiny_pieces)
      : builder_(builder),
        module_(builder.module()),
        form_(form),
        outline_(outline),
        rows_(form.operands[0]),
        stages_(builder, outline, rows_, launch),
        tiny_pieces_(tiny_pieces) {}

  Ids run() {
    const SitePtr site = builder_.site();
    for (std::size_t k = 0; k < outline_.nodes().size(); ++k) {
      const Id id = outline_.nodes()[k];
      const Role role = outline_.role(id);
      stages_.move_to(k);
      builder_.set_site(module_[id].site);
      stages_.check_once(id);
      if (role == Role::Split) split(id);
      if (role == Role::Detached || (role == Role::Serial && outline_.is_needed_early(id))) {
        store_tables(values_of(module_, id), stages_.tabulate(values_of(module_, id)));
      }
    }
    builder_.set_site(site);
    stages_.move_to(outline_.nodes().size());
    return form_.kind == Kind::Expand ? joined_results() : stacked_results();
  }

 private:
  Ids joined_results() {
    const Ids vectors = mapped(drop(outline_.results(), 1), [&](Id piece) { return stages_.lift(piece).data; });
    stages_.check_every_row();
    return in_shapes(builder_, vectors, result_shapes(builder_, form_));
  }

  Ids stacked_results() {
    const std::vector<Ids> shapes = result_shapes(builder_, form_);
    const Ids& values = outline_.results();
    Ids by_row;
    Ids row_sizes;
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (is_made_flat(values[k], drop(shapes[k], 1))) continue;
      by_row.push_back(values[k]);
      append(row_sizes, drop(shapes[k], 1));
    }
    const Ids tables = by_row.empty() ? Ids{} : stages_.tabulate(by_row, row_sizes, form_);
    const Ids results = mapped(values, [&](Id value) {
      const auto found = std::ranges::find(by_row, value);
      return found != by_row.end() ? tables[found - by_row.begin()] : stages_.lift(value).data;
    });
    stages_.check_every_row();
    return in_shapes(builder_, results, shapes);
  }

  bool is_made_flat(Id value, const Ids& sizes) const {
    if (stages_.is_stored(value)) return true;
    const bool is_long = std::ranges::any_of(sizes, [&](Id size) { return !is_short(module_, size); });
    return is_long && outline_.role(value) == Role::Light && outline_.is_stackable(value);
  }

  void store_tables(const Ids& values, const Ids& tables) {
    for (std::size_t k = 0; k < values.size(); ++k) stages_.store_table(values[k], tables[k]);
  }

  void store_arrays(const Ids& values, const Ids& arrays, const Segments& segments) {
    for (std::size_t k = 0; k < values.size(); ++k) stages_.store(values[k], {arrays[k], segments});
  }

  void split(Id id) {
    const Node& node = module_[id];
    switch (node.kind) {
      case Kind::Generate:
      case Kind::Reduce: return generate_and_reduce(node);
      case Kind::Scan: return scan(node);
      case Kind::Compact: return compact(node);
      case Kind::Accumulate:
      case Kind::Expand: return place_entries(node);
      case Kind::Sort: return sort(id);
      case Kind::Update: return update(id);
      case Kind::If: return split_branch(builder_, stages_, outline_, node);
      default: return interchange(node);
    }
  }

  /// What the node's first region gives at a place of the flat space.
  Ids entry_at(const Node& node, Cell cell) const {
    return Row(stages_, cell.row, free_values(module_, node.regions[0])).expand(node.regions[0], {cell.column});
  }

  void generate_and_reduce(const Node& node) {
    const Segments segments = stages_.segments(node.operands[0]);
    const std::size_t totals = node.accumulators;
    const Ids& given = module_[node.regions[0]].results;
    Ids stored = drop(given, totals);
    for (const Id element : take(given, totals)) {
      if (!contains(stored, element)) stored.push_back(element);
    }
    const auto store = [&] {
      return stages_.for_each_cell(segments, free_values(module_, node.regions[0]), drop(node.operands, 1 + totals),
                                   [&](Row& row, Id column) {
                                     row.expand(node.regions[0], {column});
                                     return row.lookup_all(stored);
                                   });
    };
    const auto reduce_stored = [&](const Ids& arrays) {
      const auto element = [&](Row&, Cell cell) {
        return mapped(take(given, totals), [&](Id value) {
          return builder_.index(arrays[std::ranges::find(stored, value) - stored.begin()], {segments.position(cell)});
        });
      };
      return reduce_rows(builder_, stages_, {node, segments, element}, tiny_pieces_);
    };
    const auto reduce_directly = [&] {
      const auto element = [&](Row& row, Cell cell) { return row.expand(node.regions[0], {cell.column}); };
      return reduce_rows(builder_, stages_, {node, segments, element}, tiny_pieces_);
    };
    if (given.size() > totals) {
      const Ids arrays = store();
      if (totals > 0) store_tables(take(node.results, totals), reduce_stored(arrays));
      return store_arrays(drop(node.results, totals), arrays, segments);
    }
    if (!has_wide_work(module_, node.regions[0])) return store_tables(node.results, reduce_directly());
    const Id are_few = is_at_most(builder_, segments.total(), builder_.i64(kMostStoredElements));
    store_tables(node.results, builder_.if_else(
                                   are_few, [&] { return reduce_stored(store()); }, reduce_directly));
  }

  void scan(const Node& node) {
    const Segments segments = stages_.segments(node.operands[0]);
    const Ids neutrals = drop(node.operands, 1);
    const auto entry = [&](Id position) {
      const Cell cell = segments.locate(position);
      return joined({cell.row}, entry_at(node, cell));
    };
    Builder::Body element = entry;
    if (has_wide_work(module_, node.regions[0])) {
      element = [this, stored = stages_.generate(segments.total(), {}, entry)](Id position) {
        return mapped(stored, [&](Id vector) { return builder_.index(vector, {position}); });
      };
    }
    const auto finish = [&](Id position, const Ids& keyed) {
      const Id index = node.exclusive ? segments.locate(position).row : keyed[0];
      Row row(stages_, index, joined(neutrals, free_values(module_, node.regions[2])));
      Ids prefix = drop(keyed, 1);
      for (std::size_t k = 0; node.exclusive && k < prefix.size(); ++k) {
        prefix[k] = select(builder_, is_equal(builder_, keyed[0], index), prefix[k], row[neutrals[k]]);
      }
      return row.expand(node.regions[2], joined({subtract(builder_, position, segments.start(index))}, prefix));
    };
    const auto types = mapped(neutrals, [&](Id id) { return builder_.type(id); });
    store_arrays(
        node.results,
        scan_by_key(builder_, segments.total(), types, element, stages_.combine_of(node), node.exclusive, finish),
        segments);
  }

  /// Each group also keeps the row of each element, which tells where the rows start.
  void compact(const Node& node) {
    const Segments segments = stages_.segments(node.operands[0]);
    Attributes attributes = node;
    for (int& vectors : attributes.groups) ++vectors;
    const RegionId body = fenced_body(builder_, [&](Id position) {
      const Cell cell = segments.locate(position);
      Ids given = entry_at(node, cell);
      Ids entry;
      for (const int vectors : node.groups) {
        append(entry, joined(take(given, 1 + vectors), {cell.row}));
        given = drop(given, 1 + vectors);
      }
      return entry;
    });
    Ids kept = stages_.launch(form_of(attributes, {segments.total()}, {body}));
    Ids results = node.results;
    for (const int vectors : node.groups) {
      const Segments group = Segments::of_owners(builder_, rows_, kept[1 + vectors]);
      kept[0] = Id::None;
      store_arrays(take(results, 1 + vectors), kept, group);
      results = drop(results, 1 + vectors);
      kept = drop(kept, 2 + vectors);
    }
  }

  /// A position within a row's result becomes one within the results of all rows.
  void place_entries(const Node& node) {
    const Segments segments = stages_.segments(node.operands[0]);
    std::optional<Segments> places;
    Ids operands{segments.total()};
    for (const Id operand : drop(node.operands, 1)) {
      const Lifted lifted =
          node.kind == Kind::Expand ? Lifted{Id::None, stages_.segments(operand)} : stages_.lift(operand);
      places = lifted.segments;
      operands.push_back(node.kind == Kind::Expand ? places->total() : lifted.data);
    }
    std::vector<RegionId> regions{fenced_body(builder_, [&](Id position) {
      const Cell cell = segments.locate(position);
      Ids entry = entry_at(node, cell);
      entry[0] = select(builder_, is_less(builder_, entry[0], builder_.i64(0)), entry[0],
                        places->position({cell.row, entry[0]}));
      return entry;
    })};
    if (node.regions.size() > 1) regions.push_back(copy_of_region(builder_, node.regions[1]));
    store_arrays(node.results, stages_.launch(form_of(node, operands, regions)), *places);
  }

  /// Sorts all elements by value, and then, stably, by row.
  void sort(Id id) {
    const Lifted keys = stages_.lift(module_[id].operands[0]);
    const Segments& segments = *keys.segments;
    const Id by_value = builder_.sort(keys.data, true);
    const Id owners = stages_.generate(
        segments.total(), {}, [&](Id k) { return Ids{segments.locate(builder_.index(by_value, {k})).row}; })[0];
    const Id by_row = builder_.sort(owners, true);
    const Ids sorted = stages_.generate(segments.total(), {}, [&](Id k) {
      const Id rank = builder_.index(by_row, {k});
      const Id position = builder_.index(by_value, {rank});
      return Ids{module_[id].gives_order ? subtract(builder_, position, segments.start(builder_.index(owners, {rank})))
                                         : builder_.index(keys.data, {position})};
    });
    store_arrays({id}, sorted, segments);
  }

  void update(Id id) {
    const Ids& operands = module_[id].operands;
    const Lifted before = stages_.lift(operands[0]);
    const auto entry = [&](Id index) {
      builder_.fence();
      Row row(stages_, index, drop(operands, 1));
      return Ids{before.segments->position({index, row[operands[1]]}), row[operands[2]]};
    };
    store_arrays({id}, builder_.scatter(rows_, {before.data}, entry, true), *before.segments);
  }

  /// The loop goes outside, and each trip is a Generate over the rows.
  void interchange(const Node& loop) {
    const Ids initial = mapped(drop(loop.operands, 1), [&](Id value) { return stages_.table(value); });
    const auto shapes = mapped(initial, [&](Id table) { return builder_.shape(table); });
    const Ids last = builder_.for_loop(loop.operands[0], initial, [&](Id trip, const Ids& state) {
      builder_.fence();
      const Ids tables = in_shapes(builder_, state, shapes);
      return stages_.generate(rows_, row_sizes_of(builder_, initial), [&](Id index) {
        const Ids own = mapped(tables, [&](Id table) { return row_of(builder_, table, index); });
        return Row(stages_, index, free_values(module_, loop.regions[0])).expand(loop.regions[0], joined({trip}, own));
      });
    });
    store_tables(loop.results, in_shapes(builder_, last, shapes));
  }

  Builder& builder_;
  const Module& module_;
  const Node& form_;
  const Outline& outline_;
  Id rows_;
  Stages stages_;
  bool tiny_pieces_;
};

}  // namespace

Ids distribute(Builder& builder, const Node& form, const Outline& outline, const Launch& launch, bool tiny_pieces) {
  return Distributor(builder, form, outline, launch, tiny_pieces).run();
}

}  // namespace weft::passes
