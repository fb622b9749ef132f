#include "text/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/ops.hpp"
#include "text/access.hpp"
#include "text/branch.hpp"
#include "text/library.hpp"
#include "text/literals.hpp"
#include "text/loop_state.hpp"
#include "text/operators.hpp"

namespace weft::text {
namespace {

using Kind = Expr::Kind;
using ScopeKind = Stage::Scope::Kind;

// Staging takes a few steps for each expression, unless functions of functions multiply without bound.
constexpr std::size_t kBaseStepLimit = 2'000'000;
constexpr std::size_t kStepsPerExpression = 100;
constexpr std::size_t kHighestStepLimit = 8'000'000;
constexpr std::size_t kBaseRepeatLimit = 100'000;

/// Whether an argument gives the library's result its element type. `call` is the function, then the arguments.
bool gives_elements(const TermList& call, std::size_t position) {
  if (call[0]->kind != Term::Kind::Builtin) return false;
  const std::string_view name = call[0]->builtin->name;
  return call[position]->sketch.is_array() || (position >= 2 && (name == "replicate" || name == "where"));
}

}  // namespace

Evaluator::Evaluator(Stage& stage, std::size_t program_size)
    : stage_(stage),
      entry_region_(stage.builder.current_region()),
      step_limit_(std::min(kBaseStepLimit + kStepsPerExpression * program_size, kHighestStepLimit)),
      repeat_limit_(kBaseRepeatLimit + kStepsPerExpression * program_size) {}

void Evaluator::count_step() {
  stage_.require_stack();
  if (std::max(++steps_, stage_.terms.count()) <= step_limit_) return;
  stage_.give_up("the program is too large once its functions are expanded");
}

TermPtr Evaluator::evaluate(const Expr& expr, Frame& frame) {
  count_step();
  Terms& terms = stage_.terms;
  const std::vector<Expr*>& children = expr.children;
  switch (expr.kind) {
    case Kind::Number: return terms.number(std::string(expr.text));
    case Kind::String: return terms.make({.kind = Term::Kind::String, .text = unquote(expr.text)});
    case Kind::Boolean: return terms.scalar(stage_.builder.boolean(expr.text == "true"));
    case Kind::Local: return frame[expr.slot];
    case Kind::Global: frame.move_to(expr.position); return definition(*expr.def, frame.code().owner);
    case Kind::Supplied: return terms.supplied(*expr.supplied);
    case Kind::Library: return library_term(terms, expr.text);
    case Kind::Lambda: return lambda(expr, frame);
    case Kind::Operator: return operation(expr, frame);
    case Kind::Index: return index(expr, frame);
    case Kind::Comprehension: return comprehension(expr, frame, 0);
    case Kind::For:
    case Kind::While: return loop(expr, frame);
    case Kind::Let: bind_lets(expr, frame); return evaluate(*children.back(), frame);
    case Kind::If: {
      const TermPtr condition = evaluate(*children[0], frame);
      frame.move_to(expr.position);
      return branch(
          stage_, condition, [&] { return evaluate(*children[1], frame); },
          [&] { return evaluate(*children[2], frame); });
    }
    default: return compound(expr, frame);
  }
}

TermList Evaluator::evaluate_children(const Expr& expr, Frame& frame) {
  TermList values;
  for (const Expr* child : expr.children) {
    values.push_back(evaluate(*child, frame));
    if (element_hook_ && expr.kind == Kind::Call && gives_elements(values, values.size() - 1)) {
      values.back() = as_elements(frame.code(), *child, values.back());
    }
  }
  return values;
}

TermPtr Evaluator::evaluate_result(const Expr& expr, Frame& frame) {
  count_step();
  const std::vector<Expr*>& children = expr.children;
  if (expr.kind == Kind::Let) {
    bind_lets(expr, frame);
    return evaluate_result(*children.back(), frame);
  }
  if (expr.kind == Kind::If) {
    const TermPtr condition = evaluate(*children[0], frame);
    frame.move_to(expr.position);
    return branch(
        stage_, condition, [&] { return evaluate_result(*children[1], frame); },
        [&] { return evaluate_result(*children[2], frame); });
  }
  const TermList values = expr.kind == Kind::Call ? evaluate_children(expr, frame) : TermList{evaluate(expr, frame)};
  frame.move_to(expr.position);
  if (expr.kind != Kind::Call) return frame.as_result(values[0]);
  return tail_call(values[0], {values.begin() + 1, values.end()}, frame);
}

void Evaluator::bind_lets(const Expr& expr, Frame& frame) {
  for (std::size_t i = 0; i < expr.binders.size(); ++i) {
    const TermPtr value = evaluate(*expr.children[i], frame);
    frame.move_to(expr.binders[i].pattern->position);
    frame.bind({&expr.binders[i], 1}, {value});
  }
}

TermPtr Evaluator::lambda(const Expr& expr, const Frame& frame) {
  TermKey closure{.kind = Term::Kind::Closure, .code = expr.code};
  for (const Code::Capture& capture : expr.code->captures) closure.parts.push_back(frame[capture.outer_slot]);
  return stage_.terms.make(std::move(closure));
}

TermPtr Evaluator::operation(const Expr& expr, Frame& frame) {
  TermList operands = {evaluate(*expr.children[0], frame)};
  const bool is_logical = expr.text == "&&" || expr.text == "||";
  if (is_logical && operands[0]->is_scalar(ScalarType::Bool) && !frame.lifted_logic.contains(&expr)) {
    frame.move_to(expr.position);
    const auto right = [&] { return evaluate(*expr.children[1], frame); };
    if (const TermPtr result = short_circuit(stage_, expr.text == "&&", operands[0], right)) return result;
    frame.lifted_logic.insert(&expr);
  }
  if (expr.children.size() > 1) operands.push_back(evaluate(*expr.children[1], frame));
  frame.move_to(expr.position);
  return elementwise(stage_, operator_named(expr.text, operands.size()), operands);
}

/// An expression that needs the values of all its children first.
TermPtr Evaluator::compound(const Expr& expr, Frame& frame) {
  TermList values = evaluate_children(expr, frame);
  frame.move_to(expr.position);
  switch (expr.kind) {
    case Kind::Call: return apply(values[0], {values.begin() + 1, values.end()});
    case Kind::Select: return select(stage_, values[0], expr.text);
    case Kind::Tuple: return stage_.terms.tuple(std::move(values));
    case Kind::Record: return stage_.terms.make({Term::Kind::Record, std::move(values), expr.fields});
    case Kind::List: return list_of(stage_, std::move(values));
    case Kind::With:
      for (std::size_t i = 0; i < expr.fields.size(); ++i) {
        values.back() = with_field(stage_, values.back(), expr.fields[i], values[i]);
      }
      return values.back();
    default: internal_fault("an unresolved expression was staged");
  }
}

TermPtr Evaluator::index(const Expr& expr, Frame& frame) {
  const TermPtr array = evaluate(*expr.children[0], frame);
  const auto operand = [&](const Expr* child) -> std::optional<ops::Value> {
    if (child == nullptr) return std::nullopt;
    const TermPtr term = evaluate(*child, frame);
    frame.move_to(child->position);
    return settle(stage_, term);
  };
  std::vector<ops::Subscript> subscripts;
  ops::Values indices;
  for (const Expr* child : std::span(expr.children).subspan(1)) {
    if (child->kind == Kind::Slice) {
      subscripts.push_back({{}, operand(child->children[0]), operand(child->children[1]), operand(child->children[2])});
    } else {
      subscripts.push_back(ops::Subscript::at(indices.emplace_back(*operand(child))));
    }
  }
  frame.move_to(expr.position);
  if (indices.size() == subscripts.size()) {
    if (const TermPtr element = literal_element(stage_, array, indices)) return element;
  }
  return stage_.terms.data(ops::index(stage_.builder, settle(stage_, array), subscripts));
}

TermPtr Evaluator::comprehension(const Expr& expr, Frame& frame, std::size_t counter) {
  const Expr& child = *expr.children[counter];
  const TermPtr value = evaluate(child, frame);
  frame.move_to(child.position);
  const Sketch sketch = sketch_of(value);
  if (counter == expr.binders.size()) {
    if (!sketch.holds_arrays()) return as_elements(frame.code(), child, value);
    stage_.fail(
        fmt::format("this comprehension would make an array of {}, but a tuple or record in an array cannot hold "
                    "arrays; use a tuple or record of arrays",
                    describe(value)));
  }
  if (!sketch.is_scalar() || !is_integer(sketch.leaf.type)) {
    stage_.fail("a counter's bound must be an integer, but is " + describe(value));
  }
  return stage_.terms.data(ops::generate(stage_.builder, settle(stage_, value), [&](const ops::Values& index) {
    const Stage::Scope scope(stage_, ScopeKind::Repeated);
    frame.bind({&expr.binders[counter], 1}, stage_.terms.data(index));
    return settle(stage_, comprehension(expr, frame, counter + 1));
  }));
}

TermPtr Evaluator::loop(const Expr& expr, Frame& frame) {
  const bool is_counted = expr.kind == Kind::For;
  TermPtr start = evaluate(*expr.children[0], frame);
  const TermPtr bound = is_counted ? evaluate(*expr.children[1], frame) : nullptr;
  frame.move_to(expr.position);
  const auto bind = [&](TermPtr state, TermPtr counter) {
    return frame.bind(expr.binders, is_counted ? TermList{state, counter} : TermList{state})[0];
  };
  if (const TypeExpr* type = expr.binders[0].type) {
    const TermPtr typed = frame.with_type(*type, "the state of this loop", start);
    // The rows of `[]` may have a size that the pattern binds.
    start = holds_empty_list(start) ? bind(start, stage_.terms.scalar(stage_.builder.i64(0))) : typed;
  }

  const auto part = [&](std::size_t child, TermPtr state, TermPtr counter) {
    const SiteKeeper keeper(stage_.builder);
    bind(state, counter);
    return evaluate(*expr.children[child], frame);
  };
  const TermPtr first = typed_state(stage_, start, [&](TermPtr state) {
    if (!is_counted) part(1, state, nullptr);
    return part(2, state, stage_.terms.scalar(stage_.builder.i64(0)));
  });
  if (stage_.is_probing() && start->has_literal) return first;

  const auto staged = [&](std::size_t child, const ops::Value& state, TermPtr counter) {
    const Stage::Scope scope(stage_, ScopeKind::Repeated);
    return settle(stage_, part(child, stage_.terms.data(state), counter), child == 2 ? sketch_of(first) : Sketch{});
  };
  if (is_counted) {
    return stage_.terms.data(ops::for_loop(stage_.builder, settle(stage_, bound), settle(stage_, first),
                                           [&](const ops::Value& counter, const ops::Value& state) {
                                             return staged(2, state, stage_.terms.data(counter));
                                           }));
  }
  return stage_.terms.data(ops::while_loop(
      stage_.builder, settle(stage_, first), [&](const ops::Value& state) { return staged(1, state, nullptr); },
      [&](const ops::Value& state) { return staged(2, state, nullptr); }));
}

}  // namespace weft::text
