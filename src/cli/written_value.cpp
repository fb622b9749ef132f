#include "cli/written_value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "text/number.hpp"
#include "text/parser.hpp"
#include "text/wording.hpp"

namespace weft::cli {
namespace {

using text::Expr;
using Kind = Expr::Kind;

class Reader {
 public:
  Reader(const std::string& text, const text::Parameter& parameter) : text_(text), parameter_(parameter) {
    for (const ir::Type type : ops::leaf_types(parameter.type)) {
      Leaf& leaf = leaves_.emplace_back();
      leaf.datum = {.scalar = {type.element}, .rank = type.rank};
      leaf.datum.sizes.fill(kOpenSize);
    }
  }

  std::vector<runtime::Datum> run() {
    text::File file{std::make_shared<SourceFile>(SourceFile{"", text_})};
    read(parse(file), parameter_.type, 0, 0);
    std::vector<runtime::Datum> data;
    for (Leaf& leaf : leaves_) data.push_back(finish(leaf));
    return data;
  }

 private:
  struct Leaf {
    runtime::Datum datum;
    std::vector<Scalar> values;
  };

  [[noreturn]] void fail(std::string_view cause) const { fail_argument(parameter_, text_, cause); }

  [[noreturn]] void fail_expected(const Expr& found, std::string_view wanted) const {
    fail(fmt::format("expected {} at character {}", wanted, found.position.column));
  }

  const Expr& parse(text::File& file) const {
    try {
      return text::parse_expression(file);
    } catch (const Error& error) {
      // Its position is in a text that is no file, so only the cause is of use.
      constexpr std::string_view kMark = "error: ";
      const std::string_view message = error.what();
      const std::size_t start = message.find(kMark) + kMark.size();
      fail(message.substr(start, message.find('\n', start) - start));
    }
  }

  /// `axis` counts the lists around `expr`, and the leaves of `type` start at `first`.
  void read(const Expr& expr, const ops::ValueType& type, int axis, std::size_t first) {
    if (axis < type.rank) return read_list(expr, type, axis, first);
    if (type.is_leaf()) return leaves_[first].values.push_back(read_scalar(expr, type.leaf));
    const bool is_record = type.form == ops::Form::Record;
    if (expr.kind != (is_record ? Kind::Record : Kind::Tuple) ||
        (!is_record && expr.children.size() != type.parts.size())) {
      fail_expected(expr, is_record ? "a record" : fmt::format("a tuple of {}", type.parts.size()));
    }
    for (const std::string& field : expr.fields) {
      if (type.position_of(field)) continue;
      fail(fmt::format("it has no field '{}'{}", field,
                       text::suggestion(field, {type.names.begin(), type.names.end()})));
    }
    for (std::size_t part = 0; part < type.parts.size(); ++part) {
      const std::size_t given =
          is_record ? std::ranges::find(expr.fields, type.names[part]) - expr.fields.begin() : part;
      if (given == expr.children.size()) fail(fmt::format("the field '{}' is missing", type.names[part]));
      read(*expr.children[given], type.parts[part], axis, first);
      first += ops::leaf_types(type.parts[part]).size();
    }
  }

  void read_list(const Expr& expr, const ops::ValueType& type, int axis, std::size_t first) {
    if (expr.kind != Kind::List) fail_expected(expr, fmt::format("an array of rank {}", type.rank - axis));
    const auto size = static_cast<std::int64_t>(expr.children.size());
    for (Leaf& leaf : std::span(leaves_).subspan(first, ops::leaf_types(type).size())) {
      const std::int64_t before = std::exchange(leaf.datum.sizes.at(axis), size);
      if (before != kOpenSize && before != size) fail(fmt::format("its rows differ in size, {} and {}", before, size));
    }
    for (const Expr* element : expr.children) read(*element, type, axis + 1, first);
  }

  Scalar read_scalar(const Expr& expr, ScalarType type) const {
    if (type == ScalarType::Bool) {
      if (expr.kind != Kind::Boolean) fail_expected(expr, "true or false");
      return Scalar::of_bool(expr.text == "true");
    }
    const bool negative = expr.kind == Kind::Operator && expr.text == "-" && expr.children.size() == 1;
    const Expr& digits = negative ? *expr.children[0] : expr;
    if (digits.kind != Kind::Number && (digits.kind != Kind::Name || !text::is_named_number(digits.text))) {
      fail_expected(digits, digits.kind == Kind::List ? "a number, not an array of higher rank," : "a plain number");
    }
    const std::string number = (negative ? "-" : "") + std::string(digits.text);
    const std::optional<Scalar> value = text::to_scalar(number, type);
    if (!value) fail(text::describe_misfit(number, type));
    return *value;
  }

  runtime::Datum finish(Leaf& leaf) const {
    runtime::Datum& datum = leaf.datum;
    if (datum.rank == 0) return {leaf.values.front()};
    const std::size_t width = byte_size(datum.element());
    datum.storage = runtime::try_allocate(leaf.values.size() * width);
    if (!datum.storage) fail("out of memory");
    for (std::size_t i = 0; i < leaf.values.size(); ++i) leaf.values[i].store(datum.data() + i * width);
    return datum;
  }

  const std::string& text_;
  const text::Parameter& parameter_;
  std::vector<Leaf> leaves_;
};

}  // namespace

std::vector<runtime::Datum> read_written_value(const std::string& text, const text::Parameter& parameter) {
  return Reader(text, parameter).run();
}

void fail_argument(const text::Parameter& parameter, std::string_view word, std::string_view cause) {
  fail_at(parameter.site,
          fmt::format("cannot read '{}' as {}: {}", text::abridged(word), to_string(parameter.type), cause));
}

}  // namespace weft::cli
