#pragma once

#include <unordered_map>

#include "ir/site_keeper.hpp"
#include "text/term.hpp"

namespace weft::text {

/// A program too large or too deep to stage, whatever its types turn out to be.
class LimitReached : public Error {
 public:
  using Error::Error;
};

/// Which types the literal states of loops turn out to need. States that must have the same type are joined.
class Unknowns {
 public:
  std::size_t add(Wish wish);
  Wish wish(std::size_t unknown) { return sets_[root(unknown)].wish; }
  void learn(std::size_t unknown, Wish wish);
  void join(std::size_t left, std::size_t right);

 private:
  struct Set {
    std::size_t parent;
    Wish wish;
  };

  std::size_t root(std::size_t unknown);

  std::vector<Set> sets_;
};

/// What all parts of the evaluator share while they stage one entry point.
class Stage {
 public:
  /// Mirrors a region of the IR while it lives: what is remembered in it is forgotten when it ends.
  class Scope {
   public:
    enum class Kind : std::uint8_t {
      Branch,
      Repeated,  ///< A loop's body, or the function of an operation.
      Probe,     ///< Staged only to learn types, then dropped.
      Function,  ///< The body of an IR function, which sees nothing that was remembered outside.
      TopLevel,  ///< The same, for code that goes to the entry point from inside something else.
    };

    Scope(Stage& stage, Kind kind);
    Scope(const Scope&) = delete;
    ~Scope() { stage_.scopes_.pop_back(); }

   private:
    Stage& stage_;
  };

  explicit Stage(ir::Builder& builder) : builder(builder), terms(builder), scopes_(1) {}

  [[noreturn]] void fail(std::string_view message) const { fail_at(builder.site(), message); }
  /// Throws LimitReached.
  [[noreturn]] void give_up(std::string_view message) const;
  /// For every function whose depth of recursion follows the program's.
  void require_stack() const;

  /// A number that no other scope has had. Never 0.
  std::size_t scope_serial() const { return scopes_.back().serial; }
  bool is_probing() const { return scopes_.back().probing; }
  /// Whether code that is staged now may run more than once.
  bool is_repeated() const { return scopes_.back().repeated; }

  void remember(TermPtr key, TermPtr value);
  /// Null unless the scope that remembered it is still open.
  TermPtr recall(TermPtr key) const;

  ir::Builder& builder;
  Terms terms;
  Unknowns unknowns;

 private:
  struct OpenScope {
    std::size_t serial = 1;
    std::size_t horizon = 0;  ///< The outermost scope whose memory counts here.
    bool probing = false;
    bool repeated = false;
  };
  struct Memory {
    TermPtr value;
    std::size_t depth;
    std::size_t serial;
  };

  std::vector<OpenScope> scopes_;
  std::size_t last_serial_ = 1;
  std::unordered_map<TermPtr, Memory> memories_;
};

using ir::SiteKeeper;

}  // namespace weft::text
