#include "cli/printing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace weft::cli {
namespace {

constexpr std::size_t kBlockBytes = 1 << 16;
/// An array with more elements is abbreviated to a few at each end of every axis.
constexpr double kMostShownWhole = 1000;
constexpr std::int64_t kShownAtEachEnd = 3;

/// A type whose every part knows the first leaf in it.
using Layout = ops::Tree<const runtime::Datum*>;

Layout layout_of(const ops::ValueType& type, const runtime::Datum*& next) {
  Layout layout{type.form, type.rank, next, {}, type.names};
  if (type.is_leaf()) ++next;
  for (const ops::ValueType& part : type.parts) layout.parts.push_back(layout_of(part, next));
  return layout;
}

/// Counts an empty row as an element, since it takes room too.
bool is_large(const runtime::Datum& array) {
  double count = 1;
  for (const std::int64_t size : array.shape()) count *= static_cast<double>(std::max<std::int64_t>(size, 1));
  return count > kMostShownWhole;
}

class Printer {
 public:
  Printer(Notation notation, const Sink& sink) : notation_(notation), sink_(sink) {}

  void print(const Layout& layout) {
    value(layout, 0, 0);
    text_ += '\n';
    sink_(text_);
  }

 private:
  /// `index` counts the rows or elements that come before this one at the depth `axis`.
  void value(const Layout& layout, int axis, std::int64_t index) {
    if (axis < layout.rank) return array(layout, axis, index);
    if (layout.is_leaf()) return scalar(*layout.leaf, index);
    const bool json = notation_ == Notation::Json;
    const std::string_view brackets = layout.form == ops::Form::Record ? "{}" : json ? "[]" : "()";
    const int indent = column() + 1;
    text_ += brackets[0];
    for (std::size_t part = 0; part < layout.parts.size(); ++part) {
      if (part > 0) separate(layout.holds_arrays(), indent);
      if (!layout.names.empty()) text_ += json ? '"' + layout.names[part] + "\": " : layout.names[part] + " = ";
      value(layout.parts[part], axis, index);
    }
    text_ += brackets[1];
  }

  void array(const Layout& layout, int axis, std::int64_t index) {
    const std::int64_t size = layout.leaf->sizes[axis];
    const bool abbreviated = notation_ == Notation::Reader && is_large(*layout.leaf);
    const bool has_rows = axis + 1 < layout.rank;
    const int indent = column() + 1;
    text_ += '[';
    for (std::int64_t i = 0; i < size; ++i) {
      if (i > 0) separate(has_rows, indent);
      if (abbreviated && i == kShownAtEachEnd && size > 2 * kShownAtEachEnd) {
        text_ += "...";
        separate(has_rows, indent);
        i = size - kShownAtEachEnd;
      }
      value(layout, axis + 1, index * size + i);
      if (notation_ != Notation::Reader && text_.size() >= kBlockBytes) sink_(std::exchange(text_, {}));
    }
    text_ += ']';
    if (abbreviated && axis == 0) text_ += fmt::format(" (shape {})", fmt::join(layout.leaf->shape(), " x "));
  }

  void scalar(const runtime::Datum& datum, std::int64_t index) {
    const ScalarType type = datum.element();
    const Scalar value = datum.rank == 0 ? datum.scalar : Scalar::load(type, datum.data() + index * byte_size(type));
    const bool quoted = notation_ == Notation::Json && is_float(type) && !std::isfinite(value.as_float());
    text_ += quoted ? '"' + to_string(value) + '"' : to_string(value);
  }

  int column() const { return notation_ == Notation::Reader ? static_cast<int>(text_.size() - line_start_) : 0; }

  void separate(bool by_line, int indent) {
    if (!by_line || notation_ != Notation::Reader) {
      text_ += ", ";
      return;
    }
    text_ += ",\n";
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  Notation notation_;
  const Sink& sink_;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

void print_value(const ops::ValueType& type, std::span<const runtime::Datum> leaves, Notation notation,
                 const Sink& sink) {
  const runtime::Datum* next = leaves.data();
  Printer(notation, sink).print(layout_of(type, next));
}

std::string duration_text(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} us", seconds * 1e6);
}

}  // namespace weft::cli
