#include "passes/stages.hpp"

#include <algorithm>

#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;
using Role = Outline::Role;

Stages::Row::Row(const Stages& stages, Id row, const Ids& values, bool with_all_checks)
    : Copier(stages.module_, stages.builder_) {
  bind(stages.outline_.counter(), row);
  for (const Id id : stages.slice(values, with_all_checks)) {
    if (const auto stored = stages.lifted_.find(id); stored != stages.lifted_.end()) {
      bind(id, read(stored->second, row));
    } else {
      visit(id);
    }
  }
}

Id Stages::Row::read(const Lifted& lifted, Id row) {
  if (!lifted.segments) return builder.index(lifted.data, {row});
  const Id length = lifted.segments->length(row);
  if (lifted.data == Id::None) return length;
  const Ids sizes = drop(builder.shape(lifted.data), 1);
  return builder.view(lifted.data, product_of(builder, joined({lifted.segments->start(row)}, sizes)),
                      joined({length}, sizes));
}

/// Reads through views, so that a kernel needs no array of its own for a row.
void Stages::Row::rewrite(Id id) {
  const Node& node = source[id];
  if (node.kind != Kind::Index || source[lookup(node.operands[0])].kind != Kind::View) return copy(id);
  const Id view = lookup(node.operands[0]);
  Id position = builder.i64(0);
  for (std::size_t axis = 1; axis < node.operands.size(); ++axis) {
    position = add(builder, multiply(builder, position, builder.size(view, static_cast<int>(axis) - 1)),
                   lookup(node.operands[axis]));
  }
  bind(id, index_flat(builder, view, position));
}

bool Stages::is_check(Id node) const {
  if (passed_.contains(node)) return false;
  const auto always_runs = [](const Node& inner) { return inner.retention == Retention::Always; };
  if (const Node& check = module_[node]; check.kind == Kind::Check) {
    // A fence without a message matters only for the checks that it holds.
    const bool may_fail = !is_bare_fence(check) || !checks_in(module_, {check.operands[1]}).empty();
    return check.retention != Retention::IfUsed && may_fail;
  }
  const bool has_stage =
      outline_.role(node) >= Role::Split || (outline_.role(node) == Role::Serial && outline_.is_needed_early(node));
  return !has_stage && !module_[node].is_parallel() && holds_within(module_, module_[node], always_runs);
}

/// The stored values and the nodes that a stage needs, in the body's order.
Ids Stages::slice(const Ids& values, bool with_all_checks) const {
  std::unordered_set<Id> needed(values.begin(), values.end());
  Ids reversed;
  for (std::size_t k = outline_.nodes().size(); k-- > 0;) {
    const Id id = outline_.nodes()[k];
    bool runs = k < position_ && (with_all_checks || module_[id].retention == Retention::Fence) && is_check(id);
    for (const Id value : values_of(module_, id)) {
      if (!needed.contains(value)) continue;
      if (is_stored(value)) reversed.push_back(value);
      runs = runs || !is_stored(value);
    }
    if (!runs) continue;
    reversed.push_back(id);
    for (const Id input : inputs_of(module_, module_[id])) needed.insert(input);
  }
  return {reversed.rbegin(), reversed.rend()};
}

void Stages::move_past(const Ids& values) {
  for (std::size_t k = 0; k < outline_.nodes().size(); ++k) {
    if (std::ranges::any_of(values, [&](Id value) { return producer_of(module_, value) == outline_.nodes()[k]; }))
      position_ = k + 1;
  }
}

void Stages::store_table(Id value, Id table) {
  const Ids sizes = drop(builder_.shape(table), 1);
  if (sizes.empty()) return store(value, {table});
  const Segments rows = Segments::regular(builder_, rows_, sizes[0]);
  store(value, {builder_.view(table, builder_.i64(0), joined({rows.total()}, drop(sizes, 1))), rows});
}

Segments Stages::segments(Id length) {
  if (outline_.is_invariant(length)) return Segments::regular(builder_, rows_, length);
  const auto stored = lifted_.find(length);
  if (stored != lifted_.end() && stored->second.segments) return *stored->second.segments;
  return measure(length, [&](Row& row) { return row[length]; });
}

Segments Stages::measure(Id value, const std::function<Id(Row&)>& length) {
  if (const auto known = segments_.find(value); known != segments_.end()) return known->second;
  const Segments measured = Segments::measured(builder_, rows_, [&](Id index) {
    Row row(*this, index, {value}, true);
    return length(row);
  });
  checked_ = position_;
  return segments_.emplace(value, measured).first->second;
}

Lifted Stages::lift(Id value) {
  if (const auto stored = lifted_.find(value); stored != lifted_.end() && stored->second.data != Id::None) {
    return stored->second;
  }
  const Ids shape = outline_.shape(value);
  if (shape.empty()) return {tabulate({value})[0]};
  const Segments rows = shape[0] != Id::None ? segments(shape[0])
                                             : measure(value, [&](Row& row) { return builder_.size(row[value], 0); });
  const Ids sizes = mapped(drop(shape, 1), [&](Id size) { return larger(builder_, size, builder_.i64(0)); });
  const Id width = product_of(builder_, sizes);
  const Id elements = generate(multiply(builder_, rows.total(), width), {}, [&](Id position) {
    const Id whole = builder_.scalar(ScalarOp::Div, {position, width});
    const Cell cell = rows.locate(whole);
    const Id within = subtract(builder_, position, multiply(builder_, rows.start(cell.row), width));
    return Ids{index_flat(builder_, Row(*this, cell.row, {value})[value], within)};
  })[0];
  return {builder_.view(elements, builder_.i64(0), joined({rows.total()}, sizes)), rows};
}

Ids Stages::table_sizes(const Ids& values) const {
  Ids sizes;
  for (const Id value : values) append(sizes, outline_.shape(value));
  return mapped(sizes, [&](Id size) { return larger(builder_, size, builder_.i64(0)); });
}

Id Stages::table(Id value) {
  return builder_.view(lift(value).data, builder_.i64(0), joined({rows_}, table_sizes({value})));
}

Ids Stages::generate(Id n, const Ids& row_sizes, const Builder::Body& body) const {
  return launch_(form_of({.kind = Kind::Generate}, joined({n}, row_sizes), {fenced_body(builder_, body)}));
}

Ids Stages::tabulate(const Ids& values) { return tabulate(values, table_sizes(values), {.kind = Kind::Generate}); }

Ids Stages::tabulate(const Ids& values, const Ids& row_sizes, const Attributes& attributes) {
  const RegionId body =
      fenced_body(builder_, [&](Id index) { return Row(*this, index, values, true).lookup_all(values); });
  checked_ = position_;
  return launch_(form_of(attributes, joined({rows_}, row_sizes), {body}));
}

Ids Stages::for_each_cell(const Segments& segments, const Ids& inputs, const Ids& row_sizes,
                          const RowBody& body) const {
  return generate(segments.total(), row_sizes, [&](Id position) {
    const Cell cell = segments.locate(position);
    Row row(*this, cell.row, inputs);
    return body(row, cell.column);
  });
}

KeyedCombine Stages::combine_of(const Node& form) const {
  return [this, combine = form.regions[1]](Id index, const Ids& left, const Ids& right) {
    const Ids& inputs = free_values(module_, combine);
    const bool is_invariant = std::ranges::all_of(inputs, [&](Id id) { return outline_.is_invariant(id); });
    if (is_invariant) return Copier(module_, builder_).expand(combine, joined(left, right));
    return Row(*this, index, inputs).expand(combine, joined(left, right));
  };
}

void Stages::check_once(Id node) {
  const Node& check = module_[node];
  const auto is_invariant = [&](Id operand) { return outline_.is_invariant(operand); };
  if (check.kind != Kind::Check || !is_check(node) || !std::ranges::all_of(check.operands, is_invariant)) return;
  builder_.add_value(check, check.type, check.operands);
  passed_.insert(node);
}

void Stages::check_every_row() {
  if (std::ranges::none_of(drop(outline_.nodes(), checked_), [&](Id id) { return is_check(id); })) return;
  const auto checks = [&](Id index) {
    builder_.fence();
    const Row row(*this, index, {}, true);
    return Ids{builder_.i64(0)};
  };
  const auto most = [&](const Ids& left, const Ids& right) { return Ids{larger(builder_, left[0], right[0])}; };
  const Id nothing = builder_.reduce(rows_, {builder_.i64(0)}, checks, most)[0];
  // This cannot fail, but keeps the stage alive.
  builder_.require(is_zero(builder_, nothing), "", {});
}

}  // namespace weft::passes
