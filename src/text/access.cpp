#include "text/access.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "text/literals.hpp"
#include "text/wording.hpp"

namespace weft::text {
namespace {

std::size_t position_of_field(const Stage& stage, TermPtr record, std::string_view name) {
  const std::vector<std::string>& names = record->is_product() ? record->names : record->sketch.names;
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  stage.fail(fmt::format("{} has no field '{}'{}", describe(record), abridged(name),
                         suggestion(name, {names.begin(), names.end()})));
}

std::size_t position_in_tuple(const Stage& stage, TermPtr tuple, std::string_view digits) {
  const std::size_t count = tuple->kind == Term::Kind::Tuple         ? tuple->parts.size()
                            : tuple->sketch.form == ops::Form::Tuple ? tuple->sketch.parts.size()
                                                                     : 0;
  std::size_t position = count;
  std::from_chars(digits.data(), digits.data() + digits.size(), position);
  if (position < count) return position;
  stage.fail(fmt::format("{} has no position {}: {}", describe(tuple), abridged(digits),
                         count == 0 ? "it is not a tuple" : fmt::format("its positions are 0 to {}", count - 1)));
}

bool append_indices(Stage& stage, const ops::Value& index, TermList& parts) {
  if (index.is_scalar()) {
    parts.push_back(stage.terms.data(index));
    return is_integer(stage.builder.type(index.leaf).element);
  }
  return index.form == ops::Form::Tuple && !index.is_array() &&
         std::ranges::all_of(index.parts, [&](const ops::Value& part) { return append_indices(stage, part, parts); });
}

}  // namespace

TermPtr select(Stage& stage, TermPtr value, std::string_view part) {
  const bool is_position = part.front() >= '0' && part.front() <= '9';
  const std::size_t position =
      is_position ? position_in_tuple(stage, value, part) : position_of_field(stage, value, part);
  if (value->is_product()) return value->parts[position];
  const ops::Value array = settle(stage, value);
  return stage.terms.data(is_position ? ops::field(stage.builder, array, position)
                                      : ops::field(stage.builder, array, part));
}

TermPtr with_field(Stage& stage, TermPtr record, std::string_view name, TermPtr value) {
  const std::size_t position = position_of_field(stage, record, name);
  if (!record->is_product()) {
    const ops::Value replacement = settle(stage, value, record->sketch.parts[position]);
    return stage.terms.data(ops::with_field(stage.builder, settle(stage, record), name, replacement));
  }
  TermList parts = record->parts;
  if (parts[position]->is_data && !parts[position]->has_literal) {
    const Sketch type = sketch_of(parts[position]);
    value = stage.terms.data(ops::conform(stage.builder, fmt::format("the field '{}'", name),
                                          settle(stage, value, type), default_type(type)));
  }
  parts[position] = value;
  return stage.terms.with_parts(record, std::move(parts));
}

TermPtr literal_element(Stage& stage, TermPtr list, const ops::Values& indices) {
  if (!list->is_numeric()) return nullptr;
  TermList parts = {list};
  if (!append_indices(stage, ops::Value::tuple(indices), parts)) return nullptr;
  if (static_cast<int>(parts.size()) - 1 > list->sketch.rank) return nullptr;
  return stage.terms.make({.kind = Term::Kind::Element, .parts = std::move(parts), .risky_in = stage.scope_serial()});
}

}  // namespace weft::text
