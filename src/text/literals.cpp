#include "text/literals.hpp"

#include <algorithm>

#include "ops/ops.hpp"
#include "text/number.hpp"
#include "text/operators.hpp"

namespace weft::text {
namespace {

using Kind = Term::Kind;

const Sketch& first_leaf(const Sketch& sketch) { return sketch.is_leaf() ? sketch : first_leaf(sketch.parts.front()); }

ops::Values settle_each(Stage& stage, std::span<const TermPtr> terms, const Sketch& context) {
  ops::Values values;
  for (const TermPtr term : terms) values.push_back(settle(stage, term, context));
  return values;
}

ops::Value settle_product(Stage& stage, TermPtr term, const Sketch& context) {
  ops::Values parts;
  for (std::size_t position = 0; position < term->parts.size(); ++position) {
    const Sketch* part = part_of(context, term->names, position);
    parts.push_back(settle(stage, term->parts[position], part != nullptr ? *part : Sketch{}));
  }
  return term->names.empty() ? ops::Value::tuple(std::move(parts)) : ops::Value::record(term->names, std::move(parts));
}

ops::Values operands_of(Stage& stage, TermPtr literal, const Sketch& type) {
  switch (literal->kind) {
    case Kind::List: return settle_each(stage, literal->parts, at_rank(type, type.rank - 1));
    case Kind::Pick: return settle_each(stage, literal->parts, type);
    default: return settle_each(stage, literal->parts, at_rank(type, 0));
  }
}

ops::Value combine(ir::Builder& builder, TermPtr literal, const Sketch& type, const ops::Values& operands) {
  if (literal->kind == Kind::Arithmetic) return compute(builder, *literal->builtin, operands);
  if (literal->kind == Kind::List) {
    return operands.empty() ? ops::empty_array(builder, default_type(type)) : ops::array_of(builder, operands);
  }
  if (literal->kind == Kind::Pick) {
    if (operands[1].is_scalar() && operands[2].is_scalar()) {
      return ops::where(builder, operands[0], operands[1], operands[2]);
    }
    return ops::if_else(
        builder, operands[0], [&] { return operands[1]; }, [&] { return operands[2]; });
  }
  std::vector<ops::Subscript> subscripts;
  for (std::size_t i = 1; i < operands.size(); ++i) subscripts.push_back(ops::Subscript::at(operands[i]));
  return ops::index(builder, operands[0], subscripts);
}

/// All operands are worked out first, also those of a Pick, so that what they share is worked out once. That is safe
/// because every step that can fail has a guard.
ops::Value work_out(Stage& stage, TermPtr literal, const Sketch& type) {
  ir::Builder& builder = stage.builder;
  const TermPtr step = literal->kind == Kind::Guarded ? literal->parts[1] : literal;
  const ops::Values operands = operands_of(stage, step, type);
  const auto run = [&] { return combine(builder, step, type, operands); };
  if (step == literal) return run();
  const ops::ValueType result = ops::probe(builder, {}, [&](const ops::Values&) { return run(); });
  return ops::if_else(builder, literal->parts[0]->data, run, [&] { return placeholder(builder, result); });
}

}  // namespace

ops::Value settle(Stage& stage, TermPtr term, const Sketch& context) {
  if (term->kind == Kind::Data) return term->data;
  if (term->is_product()) return settle_product(stage, term, context);
  if (!term->is_literal()) stage.fail("expected a number, an array, a tuple or a record, found " + describe(term));
  stage.require_stack();

  const bool is_empty_list = term->sketch.is_leaf() && term->sketch.leaf.kind == Wish::Kind::Anything;
  const Sketch type = merge(term->is_numeric() && !is_empty_list ? first_leaf(context) : context, term->sketch);
  const ScalarType scalar = type.leaf.type;
  if (term->kind == Kind::Number) {
    return ops::Value::of(stage.builder.constant(read_number(term->text, scalar, stage.builder.site())));
  }
  if (term->kind == Kind::Unknown) {
    stage.unknowns.learn(term->number, type.leaf);
    return placeholder(stage.builder, ops::ValueType::of(scalar));
  }
  const TermPtr key = stage.terms.key({term}, fingerprint(type));
  if (const TermPtr known = stage.recall(key)) return known->data;
  ops::Value value = work_out(stage, term, type);
  stage.remember(key, stage.terms.data(value));
  return value;
}

ops::Values settle_alike(Stage& stage, const TermList& terms) {
  return settle_each(stage, terms, merged_sketch(terms));
}

ops::Values settle_elements_alike(Stage& stage, const TermList& terms) {
  return settle_each(stage, terms, at_rank(merged_sketch(terms), 0));
}

TermPtr spread_over(Stage& stage, TermPtr term, const Sketch& context) {
  if (!term->has_literal || context.is_leaf()) return term;
  TermList parts;
  if (term->is_product()) {
    for (std::size_t position = 0; position < term->parts.size(); ++position) {
      const Sketch* part = part_of(context, term->names, position);
      parts.push_back(spread_over(stage, term->parts[position], part != nullptr ? *part : Sketch{}));
    }
    return stage.terms.with_parts(term, std::move(parts));
  }
  if (!term->sketch.is_scalar()) return term;
  for (const Sketch& part : context.parts) parts.push_back(spread_over(stage, term, part));
  return stage.terms.make({context.names.empty() ? Kind::Tuple : Kind::Record, std::move(parts), context.names});
}

TermPtr list_of(Stage& stage, TermList elements) {
  const Sketch element = merged_sketch(elements);
  const bool can_wait = is_open(element) && !element.holds_arrays() && std::ranges::all_of(elements, &Term::is_data);
  if (!can_wait) return stage.terms.data(ops::array_of(stage.builder, settle_each(stage, elements, element)));
  // Rows may turn out to differ in size.
  return stage.terms.make(
      {.kind = Kind::List, .parts = std::move(elements), .risky_in = element.is_array() ? stage.scope_serial() : 0});
}

ops::Value placeholder(ir::Builder& builder, const ops::ValueType& type) {
  if (type.is_array()) return ops::empty_array(builder, type);
  if (type.is_leaf()) return ops::Value::of(builder.constant({type.leaf, 0}));
  ops::Value value{type.form, 0, {}, {}, type.names};
  for (const ops::ValueType& part : type.parts) value.parts.push_back(placeholder(builder, part));
  return value;
}

}  // namespace weft::text
