#include "text/loop_state.hpp"

#include <algorithm>

#include "text/literals.hpp"
#include "text/operators.hpp"

namespace weft::text {
namespace {

using Kind = Term::Kind;

/// A literal of this rank with one element. A probe has no need of the true sizes.
TermPtr in_lists(Stage& stage, TermPtr element, int rank) {
  return rank <= 0 ? element : stage.terms.make({Kind::List, {in_lists(stage, element, rank - 1)}});
}

TermPtr unknown_term(Stage& stage, std::size_t unknown, int rank) {
  const bool decimal = stage.unknowns.wish(unknown).kind == Wish::Kind::Decimal;
  return in_lists(stage, stage.terms.make({.kind = Kind::Unknown, .number = unknown, .decimal = decimal}), rank);
}

/// The Unknown that stands for the numbers of this part of a state; null if there is none.
TermPtr unknown_in(TermPtr state) {
  if (state->kind == Kind::List && state->parts.size() == 1) return unknown_in(state->parts[0]);
  return state->kind == Kind::Unknown ? state : nullptr;
}

/// Whether it is a scalar or an array of scalars, and has numbers in it: `[]` may yet be of any type and rank.
bool has_numbers(const Sketch& sketch) { return sketch.is_leaf() && sketch.leaf.kind != Wish::Kind::Anything; }

/// A literal has one type throughout, so the Unknowns in it share the type of `unknown`.
void join_unknowns(Stage& stage, std::size_t unknown, TermPtr literal, std::unordered_set<TermPtr>& seen) {
  if (!literal->has_unknown || !seen.insert(literal).second) return;
  stage.require_stack();
  if (literal->kind == Kind::Unknown) stage.unknowns.join(unknown, literal->number);
  for (const TermPtr part : literal->parts) join_unknowns(stage, unknown, part, seen);
}

void learn_from(Stage& stage, std::size_t unknown, TermPtr value) {
  std::unordered_set<TermPtr> seen;
  if (value->is_numeric()) join_unknowns(stage, unknown, value, seen);
  stage.unknowns.learn(unknown, value->sketch.leaf);
}

TermPtr with_unknowns(Stage& stage, TermPtr start) {
  if (start->is_product()) {
    TermList parts;
    for (const TermPtr part : start->parts) parts.push_back(with_unknowns(stage, part));
    return stage.terms.with_parts(start, std::move(parts));
  }
  if (!start->is_literal() || !has_numbers(start->sketch)) return start;
  const std::size_t unknown = stage.unknowns.add({});
  learn_from(stage, unknown, start);
  return unknown_term(stage, unknown, start->sketch.rank);
}

/// Records that the trip turns `state` into `next`.
void relate(Stage& stage, TermPtr state, TermPtr next) {
  const TermList parts = parts_like(next, state);
  for (std::size_t position = 0; position < parts.size(); ++position)
    relate(stage, state->parts[position], parts[position]);
  if (const TermPtr unknown = unknown_in(state)) learn_from(stage, unknown->number, next);
  if (state->kind == Kind::Data && next->is_literal() && next->has_unknown) settle(stage, next, state->sketch);
}

/// Records that a recursive call passes `next` for `state`. The result is `state`, but with what `[]` has grown into.
TermPtr passed_on(Stage& stage, TermPtr state, TermPtr next) {
  if (TermList parts = parts_like(next, state); !parts.empty()) {
    for (std::size_t position = 0; position < parts.size(); ++position)
      parts[position] = passed_on(stage, state->parts[position], parts[position]);
    return stage.terms.with_parts(state, std::move(parts));
  }
  const TermPtr unknown = unknown_in(state);
  if (unknown == nullptr) return state->is_literal() && next->sketch.is_array() ? next : state;
  learn_from(stage, unknown->number, next);
  return state;
}

TermPtr conclude(Stage& stage, TermPtr start, TermPtr state, const Sketch& next) {
  if (start->is_product()) {
    TermList parts;
    for (std::size_t position = 0; position < start->parts.size(); ++position) {
      const Sketch* part = part_of(next, start->names, position);
      parts.push_back(
          conclude(stage, start->parts[position], state->parts[position], part != nullptr ? *part : Sketch{}));
    }
    return stage.terms.with_parts(start, std::move(parts));
  }
  const TermPtr unknown = unknown_in(state);
  if (unknown == nullptr) return stage.terms.data(settle(stage, start, next));
  const Sketch type = merge(next, Sketch::of(stage.unknowns.wish(unknown->number)));
  if (stage.is_probing() && type.is_leaf() && is_open(type))
    return unknown_term(stage, unknown->number, start->sketch.rank);
  return stage.terms.data(settle(stage, spread_over(stage, start, type), type));
}

TermPtr sample_of(Stage& stage, const Sketch& element) {
  if ((element.is_array() && !has_numbers(element)) || !is_open(element))
    return stage.terms.data(placeholder(stage.builder, default_type(element)));
  if (element.is_leaf())
    return in_lists(stage, stage.terms.number(element.leaf.kind == Wish::Kind::Decimal ? "0.0" : "0"), element.rank);
  TermList parts;
  for (const Sketch& part : element.parts) parts.push_back(sample_of(stage, part));
  return stage.terms.make({element.names.empty() ? Kind::Tuple : Kind::Record, std::move(parts), element.names});
}

}  // namespace

TermPtr typed_state(Stage& stage, TermPtr start, const std::function<TermPtr(TermPtr state)>& trip) {
  if (!start->is_data) stage.fail("the state of a loop cannot be " + describe(start));
  if (!start->has_literal) return start;
  const SiteKeeper keeper(stage.builder);
  const SitePtr site = stage.builder.site();
  const TermPtr state = with_unknowns(stage, start);
  Sketch next;
  try {
    ops::probe(stage.builder, {}, [&](const ops::Values&) {
      const Stage::Scope scope(stage, Stage::Scope::Kind::Probe);
      const TermPtr result = trip(state);
      next = sketch_of(result);
      relate(stage, state, result);
      return ops::Value::of(stage.builder.i64(0));
    });
  } catch (const LimitReached&) {
    throw;
  } catch (const Error&) {
    // The mistake may come from not knowing the types yet. If it is real, staging the loop finds it again.
    if (stage.is_probing()) throw;
  }
  stage.builder.set_site(site);
  return conclude(stage, start, state, next);
}

TermList typed_arguments(Stage& stage, const TermList& arguments,
                         const std::function<std::vector<TermList>(const TermList&)>& call) {
  const auto is_untyped = [](TermPtr argument) { return argument->is_data && argument->has_literal; };
  const auto filled_from = [&](TermPtr tuple) {
    TermList filled = arguments;
    std::size_t next = 0;
    for (TermPtr& argument : filled) argument = is_untyped(argument) ? tuple->parts[next++] : argument;
    return filled;
  };
  const auto untyped_of = [&](const TermList& all) {
    TermList picked;
    for (std::size_t position = 0; position < all.size(); ++position) {
      if (is_untyped(arguments[position])) picked.push_back(all[position]);
    }
    return stage.terms.tuple(std::move(picked));
  };
  return filled_from(typed_state(stage, untyped_of(arguments), [&](TermPtr state) {
    for (const TermList& next : call(filled_from(state))) state = passed_on(stage, state, untyped_of(next));
    return state;
  }));
}

TermPtr sample_element(Stage& stage, TermPtr array) {
  return sample_of(stage, at_rank(array->sketch, array->sketch.rank - 1));
}

}  // namespace weft::text
