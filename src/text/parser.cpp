#include "text/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "support/deep_stack.hpp"
#include "text/number.hpp"
#include "text/wording.hpp"

namespace weft::text {
namespace {

constexpr int kMaxNesting = 20'000;
constexpr int kPipeLevel = 1;
constexpr int kComparisonLevel = 4;
constexpr int kPowerLevel = 11;

/// How tightly a token binds as a binary operator; 0 if it is none.
int level_of(const Token& token) {
  static const std::unordered_map<std::string_view, int> kLevels = {
      {"|>", 1}, {"||", 2}, {"&&", 3}, {"==", 4}, {"!=", 4}, {"<", 4}, {"<=", 4}, {">", 4},  {">=", 4}, {"|", 5},
      {"^", 6},  {"&", 7},  {"<<", 8}, {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}, {"**", 11}};
  const auto found = kLevels.find(token.text);
  return found == kLevels.end() ? 0 : found->second;
}

/// What to write for a word that other languages put between two expressions; empty for any other.
std::string_view spelling_of_infix(std::string_view word) {
  static const std::unordered_map<std::string_view, std::string_view> kSpellings = {
      {"and", "&&"}, {"or", "||"}, {"xor", "^"}, {"elif", "else if"}};
  const auto found = kSpellings.find(word);
  return found == kSpellings.end() ? "" : found->second;
}

bool ends_declaration(const Token& token) {
  return token.kind == Token::Kind::End || token.text == "def" || token.text == "type" || token.text == "import";
}

/// Whether the token can only come after a whole expression.
bool is_terminator(const Token& token) {
  static const std::unordered_set<std::string_view> kTerminators = {"then", "else", "for", "while", "do",
                                                                    "with", ")",    "]",   "}",     ","};
  return ends_declaration(token) || kTerminators.contains(token.text);
}

class Parser {
 public:
  explicit Parser(File& file) : file_(file), tokens_(tokenize(file.source)) {}

  void declarations() {
    while (peek().kind != Token::Kind::End) {
      if (accept("import")) {
        const Token& path = expect(Token::Kind::String, "a path in quotes");
        file_.imports.push_back({unquote(path.text), path.position});
      } else if (accept("type")) {
        const Token& name = expect(Token::Kind::Name, "a name for the type");
        expect("=");
        file_.aliases.push_back({std::string(name.text), file_.source, name.position, type(), &file_});
      } else if (accept("def")) {
        definition();
      } else {
        fail_expected("'def', 'type' or 'import'");
      }
    }
  }

  const Expr& lone_expression() {
    const Expr* result = expression();
    expect(Token::Kind::End, "nothing more");
    return *result;
  }

 private:
  using Kind = Expr::Kind;

  /// A `let` whose value is being read.
  struct OpenLet {
    const Token* keyword = nullptr;
    const Token* bracket_on_new_line = nullptr;  ///< The last call or index in the value that starts a line.
  };

  /// Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser) : depth_(parser.depth_) {
      if (++depth_ <= kMaxNesting && !deep_stack_is_full()) return;
      parser.fail(parser.peek().position, fmt::format("this is nested too deeply (over {} levels)", kMaxNesting));
    }
    Nested(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool sees(std::string_view symbol, std::size_t ahead = 0) const { return peek(ahead).text == symbol; }

  const Token& take() {
    const Token& token = peek();
    ++next_;
    return token;
  }

  bool accept(std::string_view symbol) {
    if (!sees(symbol)) return false;
    take();
    return true;
  }

  [[noreturn]] void fail(Position position, std::string_view message) const {
    fail_at(site_at(file_.source, position), message);
  }

  [[noreturn]] void fail_expected(std::string_view wanted) const {
    const Token& token = peek();
    reject_foreign_word();
    if (token.kind == Token::Kind::End) fail(token.position, fmt::format("expected {}, but the text ends", wanted));
    fail(token.position, fmt::format("expected {}, found '{}'", wanted, abridged(token.text)));
  }

  /// Where parsing is stuck, names a keyword of other languages if that is the cause.
  void reject_foreign_word() const {
    const auto reject = [&](const Token& word, std::string_view spelling) {
      fail(word.position, fmt::format("there is no keyword '{}'; write '{}'", word.text, spelling));
    };
    if (const std::string_view spelling = spelling_of_infix(peek().text); !spelling.empty()) reject(peek(), spelling);
    if (next_ > 0 && tokens_[next_ - 1].text == "not" && !is_terminator(peek())) reject(tokens_[next_ - 1], "!");
  }

  /// Layout means nothing, so a body that starts with a bracket is read as part of the value before it.
  [[noreturn]] void fail_missing_in() const {
    const Token* bracket = open_let_.bracket_on_new_line;
    const std::string cause = bracket == nullptr
                                  ? ""
                                  : fmt::format(", so the '{}' on line {} was read as {}", bracket->text,
                                                bracket->position.line, bracket->text == "(" ? "a call" : "an index");
    fail(open_let_.keyword->position, "this 'let' lacks its 'in'" + cause);
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail_expected(fmt::format("'{}'", symbol));
  }

  const Token& expect(Token::Kind kind, std::string_view wanted) {
    if (peek().kind != kind) fail_expected(wanted);
    return take();
  }

  /// After an item of a list: whether another follows. If not, it takes `closer`.
  bool continues(std::string_view closer) {
    const bool had_comma = accept(",");
    if (accept(closer)) return false;
    if (!had_comma) fail_expected(fmt::format("',' or '{}'", closer));
    return true;
  }

  std::string field_name(std::unordered_set<std::string_view>& seen) {
    const Token& name = expect(Token::Kind::Name, "a field name");
    if (!seen.insert(name.text).second) fail(name.position, fmt::format("the field '{}' is given twice", name.text));
    return std::string(name.text);
  }

  void definition() {
    const Token& name = expect(Token::Kind::Name, "a name for the definition");
    Def& def = file_.defs.emplace_back(Def{std::string(name.text), file_.source, name.position, !sees("(")});
    if (!def.is_constant) def.code.params = params();
    if (accept("->")) def.result = type();
    if (sees(":")) fail(peek().position, "a result type is written after '->', not ':'");
    expect("=");
    def.code.body = expression();
  }

  std::vector<Param> params() {
    std::vector<Param> list;
    expect("(");
    for (bool more = !accept(")"); more; more = continues(")")) list.push_back(param());
    return list;
  }

  Param param() { return {pattern(), accept(":") ? type() : nullptr}; }

  Pattern* pattern() {
    const Nested nested(*this);
    if (!sees("(")) return name_pattern();
    Pattern& tuple = file_.patterns.emplace_back(Pattern{take().position});
    for (bool more = true; more; more = continues(")")) tuple.members.push_back(pattern());
    return tuple.members.size() == 1 ? tuple.members[0] : &tuple;
  }

  Pattern* name_pattern() {
    Pattern& result = file_.patterns.emplace_back(Pattern{peek().position});
    if (!accept("_")) result.name = expect(Token::Kind::Name, "a name").text;
    return &result;
  }

  TypeExpr* type() {
    const Nested nested(*this);
    TypeExpr* result = &file_.types.emplace_back(TypeExpr{.position = peek().position});
    if (accept("(")) {
      result->kind = TypeExpr::Kind::Tuple;
      for (bool more = true; more; more = continues(")")) result->members.push_back(type());
      if (result->members.size() == 1) result = result->members[0];
    } else if (accept("{")) {
      result->kind = TypeExpr::Kind::Record;
      std::unordered_set<std::string_view> seen;
      for (bool more = true; more; more = continues("}")) {
        result->fields.push_back(field_name(seen));
        expect(":");
        result->members.push_back(type());
      }
    } else {
      result->name = expect(Token::Kind::Name, "a type").text;
    }
    std::vector<SizeExpr> sizes;
    for (bool more = accept("["); more; more = continues("]")) sizes.push_back(size());
    result->sizes.insert(result->sizes.begin(), sizes.begin(), sizes.end());
    return result;
  }

  SizeExpr size() {
    const Position position = peek().position;
    if (accept("_")) return {SizeExpr::Kind::Any, position};
    if (peek().kind == Token::Kind::Name) return {SizeExpr::Kind::Name, position, take().text};
    const Token& number = expect(Token::Kind::Number, "a size (a name, an integer or '_')");
    const Scalar value = read_number(number.text, ScalarType::I64, site_at(file_.source, position));
    return {SizeExpr::Kind::Number, position, {}, value.as_int()};
  }

  Expr* node(Kind kind, const Token& token, std::vector<Expr*> children = {}) {
    return &file_.exprs.emplace_back(Expr{kind, token.position, token.text, std::move(children)});
  }

  Expr* expression(int least_level = kPipeLevel) {
    Expr* left = prefixed();
    for (int level = level_of(peek()); level >= least_level; level = level_of(peek())) {
      const Token& op = take();
      if (level == kPipeLevel) {
        left = piped(left, op);
        continue;
      }
      left = node(Kind::Operator, op, {left, expression(level + 1)});
      if (level == kComparisonLevel && level_of(peek()) == kComparisonLevel) {
        fail(peek().position, "comparisons do not chain: write a < b && b < c");
      }
    }
    return left;
  }

  Expr* piped(Expr* argument, const Token& pipe) {
    const std::size_t first = next_;
    Expr* target = expression(kPipeLevel + 1);
    const bool in_parentheses = tokens_[first].partner == next_ - 1;
    if (target->kind != Kind::Call || in_parentheses) {
      const Position position = target->position;
      target = node(Kind::Call, pipe, {target});
      target->position = position;
    }
    target->children.push_back(argument);
    return target;
  }

  Expr* prefixed() {
    const Nested nested(*this);
    if (sees("-") || sees("!")) {
      const Token& op = take();
      return node(Kind::Operator, op, {prefixed()});
    }
    if (sees("let")) return let();
    if (sees("if")) return conditional();
    if (sees("loop")) return loop();
    if (sees_lambda()) return lambda();
    Expr* base = postfixed();
    if (level_of(peek()) != kPowerLevel) return base;
    const Token& op = take();
    return node(Kind::Operator, op, {base, prefixed()});
  }

  Expr* let() {
    Expr* result = node(Kind::Let, peek());
    const OpenLet outer = open_let_;
    while (sees("let")) {
      open_let_ = {&take()};
      result->binders.push_back(param());
      expect("=");
      result->children.push_back(expression());
      const bool took_body = open_let_.bracket_on_new_line != nullptr && is_terminator(peek());
      if (took_body || ends_declaration(peek())) fail_missing_in();
      if (!sees("let") && !accept("in")) fail_expected("'in' or another 'let'");
    }
    open_let_ = outer;
    result->children.push_back(expression());
    return result;
  }

  Expr* conditional() {
    Expr* result = node(Kind::If, take());
    result->children.push_back(expression());
    expect("then");
    result->children.push_back(expression());
    expect("else");
    result->children.push_back(expression());
    return result;
  }

  Expr* loop() {
    Expr* result = node(Kind::For, take());
    result->binders.push_back(param());
    expect("=");
    result->children.push_back(expression());
    if (accept("for")) {
      counter(*result);
    } else {
      if (!accept("while")) fail_expected("'for' or 'while'");
      result->kind = Kind::While;
      result->children.push_back(expression());
    }
    expect("do");
    result->children.push_back(expression());
    return result;
  }

  void counter(Expr& owner) {
    owner.binders.push_back({name_pattern()});
    expect("<");
    owner.children.push_back(expression());
  }

  bool sees_lambda() const {
    if (sees("(")) return peek().partner != 0 && tokens_[peek().partner + 1].text == "=>";
    return (peek().kind == Token::Kind::Name || sees("_")) && sees("=>", 1);
  }

  Expr* lambda() {
    Expr* result = node(Kind::Lambda, peek());
    result->code = &file_.lambdas.emplace_back();
    result->code->params = sees("(") ? params() : std::vector<Param>{{name_pattern()}};
    expect("=>");
    result->code->body = expression();
    return result;
  }

  Expr* postfixed() {
    const Token& first = peek();
    for (Expr* result = primary();;) {
      const bool starts_line = (sees("(") || sees("[")) && peek().position.line > tokens_[next_ - 1].position.line;
      if (starts_line) open_let_.bracket_on_new_line = &peek();
      if (accept("(")) {
        result = node(Kind::Call, first, {result});
        for (bool more = !accept(")"); more; more = continues(")")) result->children.push_back(expression());
      } else if (accept("[")) {
        result = node(Kind::Index, first, {result});
        for (bool more = true; more; more = continues("]")) {
          result->children.push_back(index());
          if (starts_line && sees("for") && open_let_.keyword != nullptr) fail_missing_in();
        }
      } else if (accept(".")) {
        const bool is_position = peek().kind == Token::Kind::Number;
        result =
            node(Kind::Select, is_position ? take() : expect(Token::Kind::Name, "a field or a position"), {result});
      } else {
        return result;
      }
    }
  }

  Expr* index() {
    const Token& first = peek();
    Expr* low = sees(":") ? nullptr : expression();
    if (!accept(":")) return low;
    Expr* high = sees(":") || sees(",") || sees("]") ? nullptr : expression();
    return node(Kind::Slice, first, {low, high, accept(":") ? expression() : nullptr});
  }

  Expr* primary() {
    if (peek().kind == Token::Kind::Name) return node(Kind::Name, take());
    if (peek().kind == Token::Kind::Number) return node(Kind::Number, take());
    if (peek().kind == Token::Kind::String) return node(Kind::String, take());
    if (sees("true") || sees("false")) return node(Kind::Boolean, take());
    if (sees("(")) return parenthesised();
    if (sees("[")) return list();
    if (sees("{")) return record();
    fail_expected("an expression");
  }

  Expr* parenthesised() {
    const Token& opener = take();
    if ((level_of(peek()) > 0 || sees("!")) && sees(")", 1)) {
      Expr* section = node(Kind::Library, take());
      take();
      return section;
    }
    std::vector<Expr*> members;
    for (bool more = true; more; more = continues(")")) members.push_back(expression());
    return members.size() == 1 ? members[0] : node(Kind::Tuple, opener, std::move(members));
  }

  Expr* list() {
    Expr* result = node(Kind::List, take());
    if (accept("]")) return result;
    Expr* first = expression();
    if (accept("for")) {
      result->kind = Kind::Comprehension;
      for (bool more = true; more; more = continues("]")) counter(*result);
    }
    result->children.push_back(first);
    while (result->kind == Kind::List && continues("]")) result->children.push_back(expression());
    return result;
  }

  Expr* record() {
    Expr* result = node(Kind::Record, take());
    Expr* original = nullptr;
    if (!sees("=", 1) && !sees(":", 1)) {
      result->kind = Kind::With;
      original = expression();
      if (!accept("with")) fail_expected("'=' or 'with'");
    }
    std::unordered_set<std::string_view> seen;
    for (bool more = true; more; more = continues("}")) {
      result->fields.push_back(field_name(seen));
      expect("=");
      result->children.push_back(expression());
    }
    if (original != nullptr) result->children.push_back(original);
    return result;
  }

  File& file_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  OpenLet open_let_;
};

}  // namespace

void parse_file(File& file) {
  on_deep_stack([&] { Parser(file).declarations(); });
}

const Expr& parse_expression(File& file) {
  const Expr* result = nullptr;
  on_deep_stack([&] { result = &Parser(file).lone_expression(); });
  return *result;
}

}  // namespace weft::text
