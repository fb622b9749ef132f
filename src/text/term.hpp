#pragma once

#include <deque>
#include <unordered_set>

#include "text/sketch.hpp"

namespace weft::text {

struct Builtin;
struct Code;
struct Supplied;
struct Term;
using TermPtr = const Term*;
using TermList = std::vector<TermPtr>;

/// What tells one term from another. Brackets list the parts.
struct TermKey {
  enum class Kind : std::uint8_t {
    Data,    ///< `data`: a scalar or an array that exists at run time.
    Tuple,   ///< [members...], which may be any terms.
    Record,  ///< [a term for each of `names`...]

    // Literals, which become Data once their type is known.
    Number,      ///< `text`
    Unknown,     ///< A loop's state while its type is being found: `number` says which, `decimal` what is known.
    List,        ///< [elements...]
    Arithmetic,  ///< [operands...] of `builtin`.
    Pick,        ///< [condition, then, else]
    Element,     ///< [list, indices...]
    Guarded,     ///< [condition, literal]: one that can fail, from a branch that runs only under the condition.

    // Functions.
    Closure,    ///< [captured values...] for `code`. For a recursive definition, `number` is 1 within its own cycle.
    Builtin,    ///< `builtin`
    Either,     ///< [condition, then, else]
    Supplied,   ///< `supplied`
    Neighbour,  ///< A stencil's `at`: `number` says which.

    String,  ///< `text`
    Edge,    ///< `number` is an ops::Edge::Rule, and fill has [value].
    Key,     ///< Not a value: any parts and `text`, to look something up by.
  };

  Kind kind = Kind::Data;
  TermList parts;
  std::vector<std::string> names;
  std::string text;
  ops::Value data;
  const Code* code = nullptr;
  const Builtin* builtin = nullptr;
  std::size_t number = 0;
  /// For a literal that can fail when it is worked out, the scope that made it; otherwise 0.
  std::size_t risky_in = 0;
  bool decimal = false;
  const Supplied* supplied = nullptr;

  bool operator==(const TermKey&) const = default;
};

/// A value of the language while a program is staged. Equal terms are one object, so pointers compare them.
struct Term : TermKey {
  std::size_t serial = 0;  ///< Later terms have higher ones.
  Sketch sketch;           ///< Of Data and literals; see sketch_of.
  bool is_data = false;    ///< It has a type, or can take one: there is no function or string in it.
  bool has_literal = false;
  bool has_unknown = false;
  bool integral = false;  ///< A literal with an operator that no float has.
  bool computed = false;  ///< A literal that is more than operators on numbers, which a cast gives no context to.
  int width = 1;          ///< How many members a tuple or record has at all depths.
  int depth = 0;
  bool has_risk = false;                        ///< It or a part is a literal that can fail.
  ir::RegionId innermost = ir::RegionId::None;  ///< Of the regions that made the run-time values in it.

  bool is_product() const { return kind == Kind::Tuple || kind == Kind::Record; }
  bool is_literal() const { return kind >= Kind::Number && kind <= Kind::Guarded; }
  bool is_function() const { return kind >= Kind::Closure && kind <= Kind::Neighbour; }
  /// A literal scalar, or a literal array of scalars.
  bool is_numeric() const { return is_literal() && sketch.is_leaf(); }
  bool is_scalar(ScalarType type) const { return kind == Kind::Data && sketch.is_scalar() && sketch.leaf.type == type; }
};

/// Of a term that is data.
Sketch sketch_of(TermPtr term);
Sketch merged_sketch(std::span<const TermPtr> terms);

/// For messages: "f32[_]", "an integer literal", "a function".
std::string describe(TermPtr term);

/// Makes terms, and owns them.
class Terms {
 public:
  explicit Terms(const ir::Builder& builder) : builder_(builder) {}

  TermPtr make(TermKey key);
  /// Tuples and records that are not arrays become terms of those kinds.
  TermPtr data(const ops::Value& value);
  TermList data(const ops::Values& values);
  TermPtr scalar(ir::Id id) { return data(ops::Value::of(id)); }
  TermPtr number(std::string text) { return make({.kind = Term::Kind::Number, .text = std::move(text)}); }
  TermPtr tuple(TermList members) { return make({Term::Kind::Tuple, std::move(members)}); }
  TermPtr key(TermList parts, std::string text) {
    return make({Term::Kind::Key, std::move(parts), {}, std::move(text)});
  }
  TermPtr supplied(const Supplied& function) { return make({.kind = Term::Kind::Supplied, .supplied = &function}); }
  TermPtr with_parts(TermPtr term, TermList parts);

  /// The serial of the next new term.
  std::size_t count() const { return terms_.size(); }

 private:
  struct Hash {
    std::size_t operator()(const TermKey* key) const;
  };
  struct Equal {
    bool operator()(const TermKey* left, const TermKey* right) const { return *left == *right; }
  };

  const ir::Builder& builder_;
  std::deque<Term> terms_;
  std::unordered_set<const TermKey*, Hash, Equal> known_;
};

}  // namespace weft::text
