#include "text/operators.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/ops.hpp"
#include "text/literals.hpp"
#include "text/number.hpp"

namespace weft::text {
namespace {

using Kind = Term::Kind;

bool can_fail(ScalarOp op, const TermList& operands) {
  if (operands.size() == 1) return false;
  if (std::ranges::any_of(operands, [](TermPtr operand) { return operand->sketch.is_array(); })) return true;
  const bool is_partial = op == ScalarOp::FloorDiv || op == ScalarOp::FloorMod || op == ScalarOp::Div ||
                          op == ScalarOp::Rem || op == ScalarOp::Pow;
  if (!is_partial) return false;
  if (operands[1]->kind != Kind::Number) return true;
  const std::optional<Scalar> right = to_scalar(operands[1]->text, ScalarType::F64);
  return !right || !(right->as_float() > 0);
}

TermPtr on_literals(Stage& stage, const Builtin& builtin, const TermList& operands) {
  if (builtin.op == ScalarOp::Neg && operands[0]->kind == Kind::Number) {
    // The sign belongs to the number, or else the least value of a type could not be written.
    const std::string& text = operands[0]->text;
    return stage.terms.number(text.starts_with('-') ? text.substr(1) : '-' + text);
  }
  return stage.terms.make({.kind = Kind::Arithmetic,
                           .parts = operands,
                           .builtin = &builtin,
                           .risky_in = can_fail(*builtin.op, operands) ? stage.scope_serial() : 0});
}

/// Lifts over tuples and records here, so that their literals stay literals. Null if that is not the case at hand.
TermPtr part_by_part(Stage& stage, const Builtin& builtin, const TermList& operands) {
  const auto model = std::ranges::find_if(operands, &Term::is_product);
  if (model == operands.end() || std::ranges::none_of(operands, &Term::has_literal)) return nullptr;
  std::vector<TermList> rows((*model)->parts.size());
  for (const TermPtr operand : operands) {
    const TermList parts = operand->is_product() ? parts_like(operand, *model) : TermList(rows.size(), operand);
    if (parts.empty() || operand->sketch.is_array()) return nullptr;
    for (std::size_t position = 0; position < rows.size(); ++position) rows[position].push_back(parts[position]);
  }
  TermList results;
  for (const TermList& row : rows) results.push_back(elementwise(stage, builtin, row));
  return stage.terms.with_parts(*model, std::move(results));
}

ops::Values settle_lifted(Stage& stage, TermList operands) {
  Sketch joint;
  for (const TermPtr operand : operands) joint = merge(joint, sketch_of(operand));
  for (TermPtr& operand : operands) operand = spread_over(stage, operand, joint);
  return settle_elements_alike(stage, operands);
}

void require_bools(const ir::Builder& builder, std::string_view symbol, const ops::Value& operand) {
  for (const ir::Id leaf : ops::leaves(operand)) {
    if (builder.type(leaf).element == ScalarType::Bool) continue;
    fail_at(builder.site(), fmt::format("'{}' needs bool operands, but got {}", symbol, type_name(builder, operand)));
  }
}

/// Whether a literal is worked out in the type that it is cast to, rather than in its own and then converted.
bool takes_type(TermPtr literal, ScalarType type) {
  if (!literal->is_numeric() || literal->computed || type == ScalarType::Bool) return false;
  return is_float(type) ? !literal->integral : literal->sketch.leaf.kind != Wish::Kind::Decimal;
}

}  // namespace

TermList parts_like(TermPtr term, TermPtr model) {
  if (!term->is_product() || term->kind != model->kind || term->parts.size() != model->parts.size()) return {};
  if (term->names == model->names) return term->parts;
  TermList parts;
  for (const std::string& name : model->names) {
    const auto found = std::ranges::find(term->names, name);
    if (found == term->names.end()) return {};
    parts.push_back(term->parts[found - term->names.begin()]);
  }
  return parts;
}

TermPtr elementwise(Stage& stage, const Builtin& builtin, const TermList& operands) {
  for (const TermPtr operand : operands) {
    if (!operand->is_data) stage.fail(fmt::format("'{}' needs numbers, but got {}", builtin.name, describe(operand)));
  }
  const bool gives_bool = is_predicate(*builtin.op) || builtin.name == "&&" || builtin.name == "||";
  if (!gives_bool && std::ranges::all_of(operands, &Term::is_numeric)) return on_literals(stage, builtin, operands);
  if (const TermPtr result = part_by_part(stage, builtin, operands)) return result;
  if (operands[0]->is_numeric() && !accepts(*builtin.op, ScalarType::I64) && operands.size() == 1) {
    return stage.terms.data(
        compute(stage.builder, builtin, {settle(stage, operands[0], Sketch::of(Wish::literal(true)))}));
  }
  return stage.terms.data(compute(stage.builder, builtin, settle_lifted(stage, operands)));
}

ops::Value compute(ir::Builder& builder, const Builtin& builtin, const ops::Values& operands) {
  if (builtin.name == "/") return ops::divide_flooring(builder, operands[0], operands[1]);
  if (builtin.name == ">") return ops::greater(builder, operands[0], operands[1]);
  if (builtin.name == ">=") return ops::greater_equal(builder, operands[0], operands[1]);
  if (builtin.name == "&&" || builtin.name == "||") {
    for (const ops::Value& operand : operands) require_bools(builder, builtin.name, operand);
  }
  return ops::apply(builder, *builtin.op, operands);
}

TermPtr cast(Stage& stage, ScalarType to, TermPtr operand) {
  if (operand->is_product()) {
    TermList parts;
    for (const TermPtr part : operand->parts) parts.push_back(cast(stage, to, part));
    return stage.terms.with_parts(operand, std::move(parts));
  }
  const Sketch context = takes_type(operand, to) ? sketch_of(ops::ValueType::of(to)) : Sketch{};
  return stage.terms.data(ops::cast(stage.builder, to, settle(stage, operand, context)));
}

TermPtr where(Stage& stage, TermPtr condition, TermPtr then, TermPtr otherwise) {
  const auto is_number = [](TermPtr term) { return term->is_literal() && term->sketch.is_scalar(); };
  if (condition->is_scalar(ScalarType::Bool) && is_number(then) && is_number(otherwise)) {
    return stage.terms.make({Kind::Pick, {condition, then, otherwise}});
  }
  const ops::Values choices = settle_lifted(stage, {then, otherwise});
  return stage.terms.data(ops::where(stage.builder, settle(stage, condition), choices[0], choices[1]));
}

}  // namespace weft::text
