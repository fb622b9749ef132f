#include "text/frame.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/ops.hpp"
#include "text/literals.hpp"
#include "text/operators.hpp"

namespace weft::text {
namespace {

/// Errors name the outermost calls and the innermost one. A chain without a limit would be too deep to destroy.
constexpr int kLongestCallChain = 50;

void append_sizes(const TypeExpr& type, std::vector<const SizeExpr*>& sizes) {
  for (const SizeExpr& size : type.sizes) sizes.push_back(&size);
  for (const TypeExpr* member : type.members) append_sizes(*member, sizes);
}

std::vector<const SizeExpr*> sizes_in(const TypeExpr& type) {
  std::vector<const SizeExpr*> sizes;
  append_sizes(type, sizes);
  return sizes;
}

bool is_bound_among(const SizeExpr& size, const std::vector<const SizeExpr*>& sizes) {
  return std::ranges::any_of(sizes, [&](const SizeExpr* other) { return other->binds && other->slot == size.slot; });
}

bool is_definition(const Code& code) { return &code == &code.owner->code; }

}  // namespace

ops::ValueType type_of(const TypeExpr& type) {
  std::vector<ops::ValueType> parts;
  for (const TypeExpr* member : type.members) parts.push_back(type_of(*member));
  ops::ValueType element = parts.empty()         ? ops::ValueType::of(type.scalar)
                           : type.fields.empty() ? ops::ValueType::tuple(std::move(parts))
                                                 : ops::ValueType::record(type.fields, std::move(parts));
  return type.sizes.empty() ? element : ops::with_rank(std::move(element), static_cast<int>(type.sizes.size()));
}

ops::Value settle_as(Stage& stage, const ops::ValueType& type, std::string_view what, TermPtr value) {
  if (!value->is_data) stage.fail(fmt::format("{} must be {}, but is {}", what, to_string(type), describe(value)));
  return ops::conform(stage.builder, what, settle(stage, value, sketch_of(type)), type);
}

bool holds_empty_list(TermPtr term) {
  if (term->is_product()) return term->has_literal && std::ranges::any_of(term->parts, holds_empty_list);
  return term->kind == Term::Kind::List && term->parts.empty();
}

bool constrains_sizes(const TypeExpr& type) {
  return std::ranges::any_of(sizes_in(type), [](const SizeExpr* size) { return size->kind != SizeExpr::Kind::Any; });
}

std::string describe_argument(const Code& code, std::size_t position) {
  const std::string_view name = code.params[position].pattern->name;
  return (name.empty() ? fmt::format("argument {}", position + 1) : fmt::format("the argument '{}'", name)) +
         (is_definition(code) ? fmt::format(" of '{}'", code.owner->name) : "");
}

Frame::Frame(Stage& stage, TermPtr closure, int depth)
    : stage_(stage),
      code_(*closure->code),
      function_(code_.owner->name),
      caller_(stage.builder.site()),
      slots_(code_.slot_count) {
  for (std::size_t i = 0; i < code_.captures.size(); ++i) slots_[code_.captures[i].inner_slot] = closure->parts[i];
  if (!caller_) return;
  const bool is_at_home = caller_->file == code_.owner->source && caller_->function == function_;
  if (!is_definition(code_) && is_at_home) {
    caller_ = caller_->caller;
  } else if (depth > kLongestCallChain && caller_->caller) {
    caller_ = site_at(caller_->file, {caller_->line, caller_->column}, caller_->function, caller_->caller->caller);
  }
}

void Frame::move_to(Position position) const {
  stage_.builder.set_site(site_at(code_.owner->source, position, function_, caller_));
}

TermList Frame::bind(std::span<const Param> params, const TermList& values) {
  TermList typed = values;
  for (std::size_t i = 0; i < params.size(); ++i) {
    const Pattern& pattern = *params[i].pattern;
    if (params[i].type != nullptr) {
      const bool is_argument = params.data() == code_.params.data();
      const std::string what = is_argument            ? describe_argument(code_, i)
                               : pattern.name.empty() ? "the value"
                                                      : fmt::format("'{}'", pattern.name);
      typed[i] = with_type(*params[i].type, what, values[i]);
    }
    assign(pattern, typed[i]);
  }
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (params[i].type == nullptr) continue;
    if (holds_empty_list(values[i])) {
      typed[i] = with_declared_rows(*params[i].type, values[i], typed[i]);
      assign(*params[i].pattern, typed[i]);
    }
    check_sizes(*params[i].type, settle(stage_, typed[i]));
  }
  return typed;
}

void Frame::assign(const Pattern& pattern, TermPtr value) {
  if (pattern.slot >= 0) slots_[pattern.slot] = value;
  if (pattern.members.empty()) return;
  if (value->kind != Term::Kind::Tuple || value->parts.size() != pattern.members.size()) {
    move_to(pattern.position);
    stage_.fail(fmt::format("this pattern needs a tuple of {}, but gets {}{}", pattern.members.size(), describe(value),
                            value->sketch.form == ops::Form::Tuple ? "; 'unzip' makes a tuple of arrays" : ""));
  }
  for (std::size_t i = 0; i < pattern.members.size(); ++i) assign(*pattern.members[i], value->parts[i]);
}

TermPtr Frame::with_type(const TypeExpr& type, std::string_view what, TermPtr value) const {
  return stage_.terms.data(settle_as(stage_, type_of(type), what, value));
}

TermPtr Frame::with_declared_rows(const TypeExpr& type, TermPtr given, TermPtr typed) const {
  ir::Builder& builder = stage_.builder;
  const std::vector<const SizeExpr*> own = sizes_in(type);
  const std::function<TermPtr(const TypeExpr&, TermPtr, TermPtr)> resized = [&](const TypeExpr& part, TermPtr written,
                                                                                TermPtr value) {
    if (!holds_empty_list(written)) return value;
    if (written->is_product()) {
      TermList parts = parts_like(written, value);
      for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = resized(*part.members[i], parts[i], value->parts[i]);
      return stage_.terms.with_parts(value, std::move(parts));
    }
    if (part.sizes.size() < 2) return value;
    ops::Values shape;
    for (const SizeExpr& size : part.sizes) {
      const std::optional<ir::Id> known = shape.empty() || is_bound_among(size, own) ? std::nullopt : value_of(size);
      shape.push_back(ops::Value::of(known.value_or(builder.i64(0))));
    }
    const ops::Value element = placeholder(builder, ops::with_rank(type_of(part), 0));
    return stage_.terms.data(ops::replicate(builder, ops::Value::tuple(std::move(shape)), element));
  };
  return resized(type, given, typed);
}

std::optional<ir::Id> Frame::value_of(const SizeExpr& size) const {
  if (size.kind == SizeExpr::Kind::Number) return stage_.builder.i64(size.number);
  if (size.kind == SizeExpr::Kind::Any || size.binds) return std::nullopt;
  const TermPtr term = slots_[size.slot];
  if (!term->is_data || !sketch_of(term).is_scalar() || !is_integer(term->sketch.leaf.type)) {
    move_to(size.position);
    stage_.fail(fmt::format("the size '{}' must be an integer, but is {}", size.name, describe(term)));
  }
  return stage_.builder.cast(ScalarType::I64, settle(stage_, term).leaf);
}

void Frame::check_sizes(const TypeExpr& type, const ops::Value& value) {
  const SiteKeeper keeper(stage_.builder);
  for (std::size_t axis = 0; axis < type.sizes.size(); ++axis) {
    const SizeExpr& size = type.sizes[axis];
    if (size.kind == SizeExpr::Kind::Any) continue;
    move_to(size.position);
    const ir::Id actual = ops::size(stage_.builder, value, static_cast<int>(axis));
    if (const std::optional<ir::Id> declared = value_of(size)) {
      stage_.builder.same_size(*declared, actual);
    } else {
      slots_[size.slot] = stage_.terms.scalar(actual);
    }
  }
  if (!type.sizes.empty()) return;
  for (std::size_t i = 0; i < type.members.size(); ++i) check_sizes(*type.members[i], value.parts[i]);
}

TermPtr Frame::as_result(TermPtr value) {
  const Def& def = *code_.owner;
  const std::string what = fmt::format("the result of '{}'", def.name);
  const TermPtr typed = with_declared_rows(*def.result, value, with_type(*def.result, what, value));
  check_sizes(*def.result, settle(stage_, typed));
  return typed;
}

bool Frame::delegate_result(const Frame& callee) const {
  const TypeExpr& type = *code_.owner->result;
  const TypeExpr& callee_type = *callee.code_.owner->result;
  if (type_of(type) != type_of(callee_type)) return false;
  const std::vector<const SizeExpr*> ours = sizes_in(type);
  const std::vector<const SizeExpr*> theirs = sizes_in(callee_type);
  std::vector<std::size_t> checked;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (ours[i]->kind == SizeExpr::Kind::Any || ours[i]->binds) continue;
    const bool is_ours_free = is_bound_among(*ours[i], ours);
    if (is_ours_free && &type == &callee_type) continue;
    if (is_ours_free || theirs[i]->kind == SizeExpr::Kind::Any || is_bound_among(*theirs[i], theirs)) return false;
    checked.push_back(i);
  }
  const SiteKeeper keeper(stage_.builder);
  for (const std::size_t i : checked) {
    move_to(ours[i]->position);
    stage_.builder.same_size(*value_of(*ours[i]), *callee.value_of(*theirs[i]));
  }
  return true;
}

}  // namespace weft::text
