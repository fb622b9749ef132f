#include <algorithm>

#include "ops/control.hpp"
#include "ops/staging.hpp"

namespace weft::ops {
namespace {

constexpr std::size_t kElementsShown = 6;

/// The text of a value without arrays, with a placeholder for each scalar.
std::string pattern_of(const Value& value) {
  if (value.is_leaf()) return "{}";
  const bool is_record = value.form == Form::Record;
  std::string text;
  for (std::size_t i = 0; i < value.parts.size(); ++i) {
    if (i > 0) text += ", ";
    if (is_record) text += escape_braces(value.names[i]) + " = ";
    text += pattern_of(value.parts[i]);
  }
  return is_record ? "{{" + text + "}}" : "(" + text + ")";
}

/// A line has a fixed number of details, so there is a branch for each number of elements. `shown` are in `line`.
void trace_elements(Builder& builder, Id elements, std::size_t shown, const std::string& line, const Ids& details) {
  const Id position = builder.i64(static_cast<std::int64_t>(shown));
  const auto show_more = [&] {
    const std::string longer = line + (shown == 0 ? " " : ", ");
    if (shown == kElementsShown) {
      builder.trace(longer + "...", details);
    } else {
      trace_elements(builder, elements, shown + 1, longer + "{}",
                     joined(details, {builder.index(elements, {position})}));
    }
    return Ids{};
  };
  builder.if_else(is_less(builder, position, builder.size(elements, 0)), show_more, [&] {
    builder.trace(line, details);
    return Ids{};
  });
}

void trace_array(Builder& builder, const std::string& label, const Value& array) {
  Ids sizes = extents(builder, array);
  const Value elements = viewed(builder, array, {element_count(builder, "trace", sizes)});
  sizes.resize(std::min(sizes.size(), kMaxDetails - kElementsShown));
  std::string line = fmt::format("{}: {}[{{}}", label, name_of(builder.type(array.leaf).element));
  for (std::size_t axis = 1; axis < sizes.size(); ++axis) line += ", {}";
  line += std::ssize(sizes) < array.rank ? ", ...]" : "]";
  trace_elements(builder, elements.leaf, 0, line, sizes);
}

void trace_value(Builder& builder, const std::string& label, const Value& value) {
  const Ids scalars = leaves(value);
  if (!value.is_array() && !value.holds_arrays() && scalars.size() <= kMaxDetails) {
    return builder.trace(label + ": " + pattern_of(value), scalars);
  }
  if (value.is_leaf()) return trace_array(builder, label, value);
  for (std::size_t i = 0; i < value.parts.size(); ++i) {
    const std::string part = value.form == Form::Record ? escape_braces(value.names[i]) : std::to_string(i);
    trace_value(builder, fmt::format("{}.{}", label, part), value.parts[i]);
  }
}

}  // namespace

Value trace(Builder& builder, std::string_view label, const Value& value) {
  trace_value(builder, escape_braces(label), value);
  return value;
}

}  // namespace weft::ops
