#include "io/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <set>

#include "io/file_error.hpp"

namespace weft::io {
namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

/// In the order of ScalarType.
constexpr std::array<std::string_view, 11> kTypeCodes = {"b1", "i1", "i2", "i4", "i8", "u1",
                                                         "u2", "u4", "u8", "f4", "f8"};

std::string_view describe_unsupported(std::string_view code) {
  switch (code.empty() ? ' ' : code.front()) {
    case 'O': return "pickled Python objects";
    case 'c': return "complex numbers";
    case 'f': return "floats that are neither 32 nor 64 bits wide";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    default: return "elements of an unknown type";
  }
}

class HeaderParser {
 public:
  HeaderParser(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      parse_entry(key);
      keys.insert(key);
      if (!peek("}")) expect(",");
    }
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) malformed(fmt::format("it has no '{}'", key));
    }
    return header_;
  }

 private:
  void parse_entry(std::string_view key) {
    if (key == "descr") {
      parse_element_type();
    } else if (key == "fortran_order") {
      header_.fortran_order = accept("True");
      if (!header_.fortran_order) expect("False");
    } else if (key == "shape") {
      parse_shape();
    } else {
      malformed(fmt::format("unknown key '{}'", key));
    }
  }

  void parse_element_type() {
    if (peek("[")) unsupported("a structured array");
    const std::string_view descr = quoted();
    const bool has_order = descr.find_first_of("<>|=") == 0;
    const std::string_view code = descr.substr(has_order ? 1 : 0);
    const auto* known = std::find(kTypeCodes.begin(), kTypeCodes.end(), code == "?" ? "b1" : code);
    if (known == kTypeCodes.end()) unsupported(fmt::format("{} ('{}')", describe_unsupported(code), descr));
    header_.element = static_cast<ScalarType>(known - kTypeCodes.begin());
    header_.swapped = descr.find_first_of("<>") == 0 && descr.front() != kNativeOrder;
  }

  void parse_shape() {
    header_.shape.clear();
    expect("(");
    while (!accept(")")) {
      std::int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc{} || size < 0) malformed("a size in 'shape' is not a whole number from 0 to 2^63 - 1");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 marked its long integers.
      header_.shape.push_back(size);
      if (!peek(")")) expect(",");
    }
  }

  std::string_view quoted() {
    if (!peek("'") && !peek("\"")) malformed("expected a string");
    const std::size_t end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) malformed("a string has no end");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool peek(std::string_view token) {
    while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_.front())) != 0) rest_.remove_prefix(1);
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!peek(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(fmt::format("expected '{}'", token));
  }

  [[noreturn]] void malformed(std::string_view cause) const {
    fail_in_file(path_, fmt::format("the .npy header is malformed: {}", cause));
  }

  [[noreturn]] void unsupported(std::string_view contents) const {
    fail_in_file(path_, fmt::format("the file holds {}; Weft reads arrays of bool, integers, f32 and f64", contents));
  }

  std::string_view rest_;
  std::string_view path_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text, std::string_view path) { return HeaderParser(text, path).parse(); }

std::string format_npy_header(ScalarType element, std::span<const std::int64_t> shape) {
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                     byte_size(element) == 1 ? '|' : kNativeOrder, kTypeCodes[static_cast<int>(element)],
                     fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace weft::io
