#include "text/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace weft::text {
namespace {

using namespace std::string_view_literals;

constexpr std::array kReserved = {"import"sv, "type"sv, "def"sv,   "let"sv, "in"sv,   "if"sv,    "then"sv, "else"sv,
                                  "loop"sv,   "for"sv,  "while"sv, "do"sv,  "true"sv, "false"sv, "with"sv, "_"sv};
constexpr std::array kPairs = {"|>"sv, "||"sv, "&&"sv, "=="sv, "!="sv, "<="sv,
                               ">="sv, "<<"sv, ">>"sv, "**"sv, "=>"sv, "->"sv};
constexpr std::string_view kSingles = "()[]{},.:=<>|^&+-*/%!";
constexpr std::string_view kEscapes = "\"\\nt";
constexpr std::string_view kEscaped = "\"\\\n\t";

bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
bool is_hex_digit(char32_t c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }

/// Beyond ASCII these are the blocks of alphabets and ideographs, without those of spaces, dashes, quotes and signs.
bool is_letter(char32_t c) {
  if (c < 0x80) return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  return (c >= 0xC0 && c < 0x2000 && c != 0xD7 && c != 0xF7) || (c >= 0x3040 && c < 0xD800);
}

bool is_name_part(char32_t c) { return is_letter(c) || is_digit(c); }

class Lexer {
 public:
  explicit Lexer(const SourcePtr& source) : source_(source), text_(source->text) { decode(); }

  std::vector<Token> run() {
    Position after_last;
    for (skip_blanks(); !at_end(); skip_blanks()) {
      start_ = position_;
      const std::size_t first = offset_;
      Token::Kind kind = scan();
      const std::string_view text = text_.substr(first, offset_ - first);
      if (kind == Token::Kind::Name && std::ranges::count(kReserved, text) > 0) kind = Token::Kind::Symbol;
      add({kind, text, start_});
      after_last = position_;
    }
    tokens_.push_back({Token::Kind::End, {}, after_last});
    return std::move(tokens_);
  }

 private:
  [[noreturn]] void fail(Position position, std::string_view message) const {
    fail_at(site_at(source_, position), message);
  }

  bool at_end() const { return offset_ >= text_.size(); }
  unsigned char byte(std::size_t ahead) const { return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : 0; }

  /// Reads the character at `offset_`.
  void decode() {
    const unsigned char lead = byte(0);
    width_ = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    current_ = lead;
    if (width_ == 1) return;
    bool valid = lead >= 0xC2 && lead <= 0xF4;
    current_ &= 0x7FU >> width_;
    for (std::size_t i = 1; i < width_; ++i) {
      valid = valid && (byte(i) & 0xC0) == 0x80;
      current_ = current_ << 6 | (byte(i) & 0x3F);
    }
    constexpr char32_t kLeastOfWidth[] = {0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = current_ >= 0xD800 && current_ < 0xE000;
    if (valid && current_ >= kLeastOfWidth[width_] && current_ <= 0x10FFFF && !surrogate) return;
    fail_unquoted(fmt::format("the text is not valid UTF-8 (byte 0x{:02x})", lead));
  }

  /// Leaves out the source line, which would garble a terminal.
  [[noreturn]] void fail_unquoted(std::string_view message) const {
    fail_at(site_at(std::make_shared<SourceFile>(SourceFile{source_->name, {}}), position_), message);
  }

  void advance() {
    position_ = current_ == '\n' ? Position{position_.line + 1, 1} : Position{position_.line, position_.column + 1};
    offset_ += width_;
    decode();
  }

  void skip_blanks() {
    for (bool comment = false; !at_end(); advance()) {
      comment = current_ == '#' || (comment && current_ != '\n' && current_ != '\r');
      if (!comment && current_ != ' ' && current_ != '\t' && current_ != '\r' && current_ != '\n') return;
    }
  }

  void add(const Token& token) {
    constexpr std::size_t kMostTokens = 4'000'000;
    if (tokens_.size() == kMostTokens) {
      fail_unquoted(fmt::format("a source file may have at most {} tokens; pass large data as a file", kMostTokens));
    }
    if (token.text == "(") open_.push_back(tokens_.size());
    if (token.text == ")" && !open_.empty()) {
      tokens_[open_.back()].partner = tokens_.size();
      open_.pop_back();
    }
    tokens_.push_back(token);
  }

  Token::Kind scan() {
    if (is_digit(current_)) return scan_number();
    if (current_ == '"') return scan_string();
    if (is_letter(current_)) {
      while (is_name_part(current_)) advance();
      return Token::Kind::Name;
    }
    if (std::ranges::count(kPairs, text_.substr(offset_, 2)) > 0) {
      advance();
    } else if (current_ < ' ' || current_ == 0x7F) {
      fail_unquoted(fmt::format("unexpected control character U+{:04X}", static_cast<unsigned>(current_)));
    } else if (width_ > 1 || kSingles.find(static_cast<char>(current_)) == std::string_view::npos) {
      fail(position_, fmt::format("unexpected character '{}' (U+{:04X})", text_.substr(offset_, width_),
                                  static_cast<unsigned>(current_)));
    }
    advance();
    return Token::Kind::Symbol;
  }

  void scan_digits(bool (*belongs)(char32_t)) {
    while (belongs(current_) || (current_ == '_' && belongs(byte(1)))) advance();
  }

  Token::Kind scan_number() {
    const bool is_tuple_position = !tokens_.empty() && tokens_.back().text == ".";
    if (is_tuple_position) {
      while (is_digit(current_)) advance();
    } else if (current_ == '0' && (byte(1) | 0x20) == 'x' && is_hex_digit(byte(2))) {
      advance();
      advance();
      scan_digits(is_hex_digit);
    } else {
      scan_decimal();
    }
    if (is_name_part(current_)) fail(start_, "malformed number: write it like 12, 0xff, 1_000, 1.5 or 1e-9");
    return Token::Kind::Number;
  }

  void scan_decimal() {
    scan_digits(is_digit);
    if (current_ == '.' && is_digit(byte(1))) {
      advance();
      scan_digits(is_digit);
    }
    const bool has_sign = byte(1) == '+' || byte(1) == '-';
    if ((current_ | 0x20) == 'e' && is_digit(byte(has_sign ? 2 : 1))) {
      advance();
      advance();
      scan_digits(is_digit);
    }
  }

  Token::Kind scan_string() {
    for (advance(); current_ != '"'; advance()) {
      if (at_end() || current_ == '\n') fail(start_, "this string has no closing quote");
      if (current_ != '\\') continue;
      if (kEscapes.find(static_cast<char>(byte(1))) == std::string_view::npos) {
        fail(position_, R"(unknown escape: a string may hold \", \\, \n and \t)");
      }
      advance();
    }
    advance();
    return Token::Kind::String;
  }

  const SourcePtr& source_;
  std::string_view text_;
  std::size_t offset_ = 0;
  std::size_t width_ = 1;
  char32_t current_ = 0;
  Position position_;
  Position start_;  ///< Of the token being read.
  std::vector<Token> tokens_;
  std::vector<std::size_t> open_;
};

}  // namespace

std::vector<Token> tokenize(const SourcePtr& source) { return Lexer(source).run(); }

std::string unquote(std::string_view token) {
  std::string text;
  for (std::size_t i = 1; i + 1 < token.size(); ++i) {
    text += token[i] == '\\' ? kEscaped[kEscapes.find(token[++i])] : token[i];
  }
  return text;
}

SitePtr site_at(const SourcePtr& source, Position position, std::string function, SitePtr caller) {
  return std::make_shared<Site>(Site{source, position.line, position.column, std::move(function), std::move(caller)});
}

}  // namespace weft::text
