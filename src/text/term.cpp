#include "text/term.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/library.hpp"
#include "text/number.hpp"

namespace weft::text {
namespace {

using Kind = Term::Kind;

/// A tuple of tuples can double in size with every line of a program.
constexpr int kMaxWidth = 100'000;
constexpr int kMaxDepth = 200;
constexpr int kMaxRank = 64;

Sketch literal_sketch(const Term& term) {
  const std::span<const TermPtr> parts = term.parts;
  switch (term.kind) {
    case Kind::Number: return Sketch::of(Wish::literal(is_decimal(term.text)));
    case Kind::Unknown: return Sketch::of(Wish::literal(term.decimal));
    case Kind::List: {
      const Sketch element = merged_sketch(parts);
      return at_rank(element, element.rank + 1);
    }
    case Kind::Arithmetic:
      return merge(merged_sketch(parts), Sketch::of(Wish::literal(!accepts(*term.builtin->op, ScalarType::I64))));
    case Kind::Element: return at_rank(parts[0]->sketch, parts[0]->sketch.rank - static_cast<int>(parts.size() - 1));
    default: return merged_sketch(parts.subspan(1));
  }
}

void describe_literal(Term& term) {
  term.sketch = literal_sketch(term);
  term.is_data = term.has_literal = true;
  term.has_unknown |= term.kind == Kind::Unknown;
  term.computed |= term.kind == Kind::Unknown || term.kind == Kind::Element;
  if (term.kind != Kind::Arithmetic) return;
  term.integral |= !accepts(*term.builtin->op, ScalarType::F64) && term.builtin->name != "/";
  term.computed |= !term.builtin->is_operator();
}

void describe_product(Term& term, const SitePtr& site) {
  term.is_data = true;
  for (const TermPtr part : term.parts) {
    term.is_data &= part->is_data;
    term.has_literal |= part->has_literal;
    term.width += part->width;
    term.depth = std::max(term.depth, part->depth + 1);
    if (term.width > kMaxWidth || term.depth > kMaxDepth) {
      fail_at(site, fmt::format("this tuple or record is too large (over {} members or {} levels): use an array",
                                kMaxWidth, kMaxDepth));
    }
  }
}

}  // namespace

Sketch merged_sketch(std::span<const TermPtr> terms) {
  Sketch result;
  for (const TermPtr term : terms) result = merge(result, sketch_of(term));
  return result;
}

Sketch sketch_of(TermPtr term) {
  if (!term->is_product()) return term->sketch;
  Sketch result{term->kind == Kind::Tuple ? ops::Form::Tuple : ops::Form::Record, 0, {}, {}, term->names};
  for (const TermPtr part : term->parts) result.parts.push_back(sketch_of(part));
  return result;
}

std::string describe(TermPtr term) {
  if (term->is_function()) return "a function";
  if (term->kind == Kind::String) return "a string";
  if (term->kind == Kind::Edge) return "a stencil's edge rule";
  if (!term->is_data)
    return fmt::format("a {} with a function or string in it", term->names.empty() ? "tuple" : "record");
  if (term->is_literal() && term->sketch.is_scalar()) {
    return term->sketch.leaf.kind == Wish::Kind::Decimal ? "a decimal literal" : "an integer literal";
  }
  return to_string(default_type(sketch_of(term)));
}

std::size_t Terms::Hash::operator()(const TermKey* key) const {
  std::size_t hash = std::hash<std::string>()(key->text);
  const auto mix = [&](std::size_t value) { hash = (hash ^ (hash >> 29) ^ value) * 0x9E3779B97F4A7C15; };
  mix(static_cast<std::size_t>(key->kind));
  mix(key->number);
  mix(key->risky_in);
  mix(std::hash<const Code*>()(key->code) ^ std::hash<const Builtin*>()(key->builtin));
  for (const TermPtr part : key->parts) mix(part->serial);
  for (const std::string& name : key->names) mix(std::hash<std::string>()(name));
  if (key->kind == Kind::Data) {
    for (const ir::Id id : ops::leaves(key->data)) mix(ir::slot(id));
  }
  return hash;
}

TermPtr Terms::make(TermKey key) {
  if (const auto found = known_.find(&key); found != known_.end()) return static_cast<TermPtr>(*found);
  Term term{std::move(key), terms_.size()};
  for (const TermPtr part : term.parts) {
    term.has_unknown |= part->has_unknown;
    term.integral |= part->integral;
    term.computed |= part->computed;
    term.has_risk |= part->has_risk;
    term.innermost = std::max(term.innermost, part->innermost);  // A region is numbered after those around it.
  }
  term.has_risk |= term.risky_in != 0;
  if (term.kind == Kind::Data) {
    term.sketch = sketch_of(ops::type_of(builder_, term.data));
    term.is_data = true;
    for (const ir::Id id : ops::leaves(term.data)) term.innermost = std::max(term.innermost, builder_[id].home);
  }
  if (term.is_literal()) describe_literal(term);
  if (term.is_product()) describe_product(term, builder_.site());
  if (term.sketch.rank > kMaxRank) fail_at(builder_.site(), fmt::format("this array has over {} axes", kMaxRank));
  const TermPtr made = &terms_.emplace_back(std::move(term));
  known_.insert(made);
  return made;
}

TermPtr Terms::data(const ops::Value& value) {
  if (value.is_leaf() || value.is_array()) return make({.kind = Kind::Data, .data = value});
  return make({value.form == ops::Form::Tuple ? Kind::Tuple : Kind::Record, data(value.parts), value.names});
}

TermList Terms::data(const ops::Values& values) {
  TermList terms;
  for (const ops::Value& value : values) terms.push_back(data(value));
  return terms;
}

TermPtr Terms::with_parts(TermPtr term, TermList parts) {
  TermKey key = *term;
  key.parts = std::move(parts);
  return make(std::move(key));
}

}  // namespace weft::text
