// Calls. A function is inlined, once for equal arguments; a recursive or very large one becomes an IR function.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "text/branch.hpp"
#include "text/evaluator.hpp"
#include "text/invocation.hpp"
#include "text/literals.hpp"
#include "text/loop_state.hpp"
#include "text/operators.hpp"
#include "text/supplied.hpp"
#include "text/wording.hpp"

namespace weft::text {
namespace {

using Kind = Term::Kind;

constexpr int kMaxCallDepth = 30'000;
/// A call that takes more steps is inlined only once for each signature. That keeps a program's IR linear in its text.
constexpr std::size_t kLargeCallSteps = 10'000;

/// Gives a variable another value while it lives.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), old_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  ~Override() { variable_ = std::move(old_); }

 private:
  T& variable_;
  T old_;
};

/// The definition that a function term is, if it is one.
const Def* definition_of(TermPtr function) {
  const Code* code = function->code;
  return code != nullptr && code == &code->owner->code ? code->owner : nullptr;
}

bool is_recursive(TermPtr function) {
  return definition_of(function) != nullptr && definition_of(function)->is_recursive;
}

bool may_give_empty_list(const Expr& expr) {
  const std::span<Expr* const> children = expr.children;
  const auto any = [](std::span<Expr* const> exprs) {
    return std::ranges::any_of(exprs, [](const Expr* each) { return may_give_empty_list(*each); });
  };
  switch (expr.kind) {
    case Expr::Kind::List: return children.empty();
    case Expr::Kind::Let: return any(children.last(1));
    case Expr::Kind::If: return any(children.last(2));
    case Expr::Kind::Tuple:
    case Expr::Kind::Record: return any(children);
    default: return false;
  }
}

/// `terms`, with `replace` applied to each run-time value in them, except those in functions and literals.
TermList replace_data(Terms& store, const TermList& terms, const std::function<TermPtr(TermPtr)>& replace) {
  TermList result;
  for (const TermPtr term : terms) {
    result.push_back(term->is_product()         ? store.with_parts(term, replace_data(store, term->parts, replace))
                     : term->kind == Kind::Data ? replace(term)
                                                : term);
  }
  return result;
}

/// Equal for calls that one IR function can serve.
TermPtr signature_of(Terms& terms, TermPtr function, const TermList& arguments) {
  TermList parts =
      replace_data(terms, arguments, [&](TermPtr data) { return terms.key({}, fingerprint(data->sketch)); });
  parts.push_back(is_recursive(function) ? terms.make({.kind = Kind::Closure, .code = function->code}) : function);
  return terms.key(std::move(parts), "signature");
}

/// `argument` without literals, typed like `model` where there is one.
TermPtr like(Stage& stage, TermPtr argument, TermPtr model) {
  if (argument->is_data) {
    const Sketch type = model != nullptr ? sketch_of(model) : Sketch{};
    const ops::Value value = settle(stage, argument, type);
    const bool agrees = ops::same_type(ops::type_of(stage.builder, value), default_type(type));
    return stage.terms.data(agrees ? ops::conform(stage.builder, "an argument", value, default_type(type)) : value);
  }
  if (!argument->is_product()) return argument;
  TermList parts = model != nullptr ? parts_like(argument, model) : TermList{};
  const bool agrees = !parts.empty();
  if (!agrees) parts = argument->parts;
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = like(stage, parts[i], agrees ? model->parts[i] : nullptr);
  return stage.terms.with_parts(agrees ? model : argument, std::move(parts));
}

/// `def` is null for a lambda. Errors about the function as a whole, like recursion that is too deep, point at its
/// name.
ops::Recursive declare(ir::Builder& builder, const Def* def, const std::vector<ops::ValueType>& parameters,
                       const ops::ValueType& result) {
  const SiteKeeper keeper(builder);
  if (def != nullptr) builder.set_site(site_at(def->source, def->position, def->name, builder.site()));
  return ops::declare_function(builder, def != nullptr ? def->name : "lambda", parameters, result);
}

/// `def` is null for a lambda.
std::string describe_repetition(const Def* def, TermPtr result) {
  return fmt::format("the program is too large once its functions are expanded: {} is expanded at every call, since {}",
                     def != nullptr ? fmt::format("'{}'", def->name) : "this function",
                     result->is_data ? "it returns a literal; declare its result type" : "it returns a function");
}

/// Whether constants alone decide that a check in the region fails.
bool is_bound_to_fail(const ir::Module& module, ir::RegionId region) {
  return std::ranges::any_of(module[region].nodes, [&](ir::Id id) {
    const ir::Node& node = module[id];
    const std::optional<Scalar> first = node.operands.empty() ? std::nullopt : module.constant(node.operands[0]);
    if (!first) return false;
    if (node.kind == ir::Kind::Check) return first->bits == 0;
    if (node.kind == ir::Kind::If) return is_bound_to_fail(module, node.regions[first->bits != 0 ? 0 : 1]);
    const bool has_trips = (node.is_parallel() || node.kind == ir::Kind::For) && first->as_int() > 0;
    return has_trips && is_bound_to_fail(module, node.regions[0]);
  });
}

/// `term`, as if its literals that can fail were written here, so that the branches around here guard them.
TermPtr written_here(Stage& stage, TermPtr term, std::unordered_map<TermPtr, TermPtr>& done) {
  if (!term->has_risk || !term->is_data) return term;
  if (const auto known = done.find(term); known != done.end()) return known->second;
  stage.require_stack();
  TermKey key = *term;
  for (TermPtr& part : key.parts) part = written_here(stage, part, done);
  if (key.risky_in != 0) key.risky_in = stage.scope_serial();
  return done[term] = stage.terms.make(std::move(key));
}

std::string describe_arity(std::size_t least, std::size_t most) {
  if (most > least + 1) return "at least " + counted(least, "argument");
  return (most > least ? fmt::format("{} or ", least) : "") + counted(most, "argument");
}

}  // namespace

TermPtr Evaluator::definition(const Def& def, const Def* user) {
  if (def.mistake) {
    const Site& site = *def.mistake->site;
    const SitePtr caller = site.function.empty() ? nullptr : stage_.builder.site();
    fail_at(site_at(site.file, {site.line, site.column}, site.function, caller), def.mistake->message);
  }
  const bool is_within_cycle = user != nullptr && user->group == def.group;
  const TermPtr closure = stage_.terms.make({.kind = Kind::Closure, .code = &def.code, .number = is_within_cycle});
  return def.is_constant ? constant(closure) : closure;
}

/// A constant that a loop or a recursive function uses is computed once, at the top level. One that is bound to fail
/// stays where it is used, since that code may not run.
TermPtr Evaluator::constant(TermPtr closure) {
  ir::Builder& builder = stage_.builder;
  const auto evaluated_apart = [&] {
    const Stage::Scope scope(stage_, Stage::Scope::Kind::TopLevel);
    return apply(closure, {});
  };
  const auto draft_fails = [&] {
    // A draft must not count as an expansion.
    const Override steps(steps_, steps_);
    const Override repeated_steps(repeated_steps_, repeated_steps_);
    const Override large_calls(large_calls_, large_calls_);
    const Override open_calls(open_calls_, open_calls_);
    const ir::RegionId draft = builder.region(ir::Builder::Flow::Branch, {}, [&](const ir::Ids&) {
      evaluated_apart();
      return ir::Ids{};
    });
    return is_bound_to_fail(builder.module(), draft);
  };
  if (!constants_.contains(closure)) {
    if (!stage_.is_repeated()) return apply(closure, {});
    if (const TermPtr known = stage_.recall(stage_.terms.key({closure}, "call"))) return known;
    builder.build_in(entry_region_, [&] { constants_.emplace(closure, draft_fails() ? nullptr : evaluated_apart()); });
  }
  const TermPtr value = constants_.at(closure);
  std::unordered_map<TermPtr, TermPtr> done;
  return value != nullptr ? written_here(stage_, value, done) : apply(closure, {});
}

TermPtr Evaluator::neighbour(const ops::Nary& at) {
  neighbours_.push_back(at);
  return stage_.terms.make({.kind = Kind::Neighbour, .number = neighbours_.size() - 1});
}

/// A function of several parameters accepts one tuple, and the reverse.
TermList Evaluator::fit_arguments(TermPtr function, TermList arguments) {
  const Builtin* builtin = function->builtin;
  const Supplied* supplied = function->supplied;
  const std::size_t least = builtin != nullptr    ? builtin->least
                            : supplied != nullptr ? supplied->parameters.size()
                                                  : function->code->params.size();
  const std::size_t most = builtin != nullptr ? builtin->most : least;
  const auto fits = [&](std::size_t count) { return count >= least && count <= most; };
  const bool is_one_tuple = arguments.size() == 1 && arguments[0]->kind == Kind::Tuple;
  if (is_one_tuple && fits(arguments[0]->parts.size())) return arguments[0]->parts;
  if (fits(arguments.size())) return arguments;
  if (most == 1 && arguments.size() > 1) return {stage_.terms.tuple(std::move(arguments))};
  const Def* def = definition_of(function);
  const std::string name = builtin != nullptr    ? fmt::format("'{}'", builtin->name)
                           : supplied != nullptr ? fmt::format("the C++ function '{}'", supplied->name)
                           : def != nullptr      ? fmt::format("'{}'", def->name)
                                                 : "the function";
  stage_.fail(fmt::format("{} takes {}, but gets {}{}", name, describe_arity(least, most),
                          is_one_tuple ? "a tuple of " : "",
                          is_one_tuple ? arguments[0]->parts.size() : arguments.size()));
}

TermPtr Evaluator::apply(TermPtr function, TermList arguments) {
  if (!function->is_function()) stage_.fail("only a function can be called, and this is " + describe(function));
  count_step();
  const SiteKeeper keeper(stage_.builder);
  if (function->kind == Kind::Neighbour) {
    return stage_.terms.data(neighbours_[function->number](settle(stage_, stage_.terms.tuple(arguments)).parts));
  }
  if (function->kind != Kind::Either) arguments = fit_arguments(function, std::move(arguments));
  if (function->kind == Kind::Builtin) return function->builtin->run(Invocation(*this, *function->builtin, arguments));
  if (function->kind == Kind::Supplied) return call_supplied(*function->supplied, arguments);

  const Override deeper(depth_, depth_ + 1);
  if (depth_ > kMaxCallDepth) {
    stage_.give_up(
        "endless recursion: calls are nested too deeply. Only a 'def' that declares its result type can recur");
  }
  TermList parts = arguments;
  parts.push_back(function);
  const TermPtr key = stage_.terms.key(std::move(parts), "call");
  if (const TermPtr known = stage_.recall(key)) return known;
  const std::size_t traces = traces_;
  const TermPtr result = is_recursive(function) ? recursive_call(function, arguments) : call_once(function, arguments);
  if (traces_ == traces) stage_.remember(key, result);
  if (!stage_.is_probing() && !result->has_literal) staged_.insert(definition_of(function));
  return result;
}

TermPtr Evaluator::call_supplied(const Supplied& function, const TermList& arguments) {
  ops::Values values;
  for (const ops::ValueType& type : function.parameters) {
    const TermPtr argument = arguments[values.size()];
    const std::string what = fmt::format("argument {} of the C++ function '{}'", values.size() + 1, function.name);
    values.push_back(settle_as(stage_, type, what, argument));
  }
  return stage_.terms.data(function.function(values));
}

TermPtr Evaluator::call_once(TermPtr function, const TermList& arguments) {
  const TermPtr signature = signature_of(stage_.terms, function, arguments);
  // A probe is lenient about types, so what it finds holds for probes only.
  const TermPtr key = stage_.is_probing() ? stage_.terms.key({signature}, "probe") : signature;
  if (const auto large = large_calls_.find(key); large != large_calls_.end()) {
    return call_instance(function, arguments, signature, large->second);
  }
  const std::size_t steps = steps_;
  const std::size_t repeated_steps = repeated_steps_;
  const TermPtr result = inline_call(function, arguments);
  if (steps_ - steps <= kLargeCallSteps) return result;
  if (result->is_data && !result->has_literal) {
    large_calls_.try_emplace(key, default_type(sketch_of(result)));
  } else if (!open_calls_.insert(key).second) {
    repeated_steps_ = repeated_steps + (steps_ - steps);
    if (repeated_steps_ > repeat_limit_) stage_.give_up(describe_repetition(definition_of(function), result));
  }
  return result;
}

TermPtr Evaluator::inline_call(TermPtr function, const TermList& arguments) {
  if (function->kind == Kind::Either) {
    return branch(
        stage_, function->parts[0], [&] { return apply(function->parts[1], arguments); },
        [&] { return apply(function->parts[2], arguments); });
  }
  const SiteKeeper keeper(stage_.builder);
  const Code& code = *function->code;
  const Def* def = definition_of(function);
  Frame frame(stage_, function, depth_);
  frame.bind(code.params, arguments);
  const auto body = [&] {
    if (def == nullptr || def->replacement == nullptr) return evaluate(*code.body, frame);
    frame.move_to(def->position);
    return apply(stage_.terms.supplied(*def->replacement), arguments);
  };
  if (def == nullptr || def->result == nullptr) return body();
  if (def->replacement == nullptr && constrains_sizes(*def->result) &&
      (def->is_recursive || may_give_empty_list(*code.body)))
    return evaluate_result(*code.body, frame);
  const TermPtr result = body();
  frame.move_to(code.body->position);
  return frame.as_result(result);
}

TermPtr Evaluator::recursive_call(TermPtr function, TermList arguments) {
  const Def& def = *definition_of(function);
  Family& family = families_[def.group];
  std::optional<Override<Family>> new_family;
  if (function->number == 0) new_family.emplace(family, Family{});
  const Instance* enclosing = family[&def];

  Frame callee(stage_, function, depth_);
  // The rows of `[]` may have a size that another parameter binds.
  if (std::ranges::any_of(arguments, holds_empty_list)) arguments = callee.bind(def.code.params, arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const TypeExpr* type = def.code.params[i].type;
    if (type != nullptr) arguments[i] = callee.with_type(*type, describe_argument(def.code, i), arguments[i]);
  }
  if (stage_.is_probing()) {
    if (self_calls_.def == &def && function->number != 0) self_calls_.arguments.push_back(arguments);
    return stage_.terms.data(placeholder(stage_.builder, type_of(*def.result)));
  }
  if (enclosing == nullptr) {
    arguments = typed_arguments(stage_, arguments, [&](const TermList& inputs) {
      const Override watching(self_calls_, SelfCalls{&def, {}});
      inline_call(function, inputs);
      return self_calls_.arguments;
    });
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const TermPtr model = enclosing != nullptr ? enclosing->arguments[i] : nullptr;
    arguments[i] = like(stage_, arguments[i], model);
    if (model == nullptr ||
        signature_of(stage_.terms, function, {arguments[i]}) == signature_of(stage_.terms, function, {model})) {
      continue;
    }
    stage_.fail(fmt::format(
        "a recursive call must keep the types, ranks and function arguments of the call it is in, but {} {}",
        describe_argument(def.code, i),
        describe(model) == describe(arguments[i])
            ? "is not the same as before"
            : fmt::format("was {} and is now {}", describe(model), describe(arguments[i]))));
  }
  return call_instance(function, arguments, signature_of(stage_.terms, function, arguments), type_of(*def.result));
}

TermPtr Evaluator::tail_call(TermPtr function, TermList arguments, Frame& frame) {
  if (is_recursive(function)) {
    arguments = fit_arguments(function, std::move(arguments));
    Frame callee(stage_, function, depth_ + 1);
    callee.bind(function->code->params, arguments);
    if (frame.delegate_result(callee)) return apply(function, std::move(arguments));
  }
  return frame.as_result(apply(function, std::move(arguments)));
}

TermPtr Evaluator::call_instance(TermPtr function, const TermList& arguments, TermPtr signature,
                                 const ops::ValueType& result) {
  ir::Builder& builder = stage_.builder;
  if (stage_.is_probing()) return stage_.terms.data(placeholder(builder, result));
  ops::Values values;
  std::vector<ops::ValueType> types;
  replace_data(stage_.terms, arguments, [&](TermPtr data) {
    values.push_back(data->data);
    types.push_back(default_type(data->sketch));
    return data;
  });

  const auto [entry, is_new] = instances_.try_emplace(signature);
  Instance& instance = entry->second;
  if (is_new) {
    const Def* def = definition_of(function);
    instance = {declare(builder, def, types, result), arguments};
    const Instance* unused = nullptr;
    const Override<const Instance*> active(is_recursive(function) ? families_[def->group][def] : unused, &instance);
    const std::size_t traces = traces_;
    ops::define_function(builder, instance.function, [&](const ops::Values& parameters) {
      const Stage::Scope scope(stage_, Stage::Scope::Kind::Function);
      std::size_t next = 0;
      const auto parameter = [&](TermPtr) { return stage_.terms.data(parameters[next++]); };
      return settle(stage_, inline_call(function, replace_data(stage_.terms, arguments, parameter)), sketch_of(result));
    });
    instance.has_trace = traces_ != traces;
  }
  if (instance.has_trace) note_trace();
  if (!builder.site()) builder.set_site(builder.module()[instance.function.id].site);  // An entry point has no caller.
  return stage_.terms.data(ops::call(builder, instance.function, values));
}

}  // namespace weft::text
