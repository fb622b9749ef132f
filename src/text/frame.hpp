#pragma once

#include "text/stage.hpp"
#include "text/syntax.hpp"

namespace weft::text {

/// The local values of one call of a definition or lambda, and the checks that their patterns and types ask for.
class Frame {
 public:
  /// The call is at the builder's site. `depth` counts the calls around it.
  Frame(Stage& stage, TermPtr closure, int depth);

  const Code& code() const { return code_; }
  TermPtr operator[](int slot) const { return slots_[slot]; }

  /// Makes `position` the builder's site.
  void move_to(Position position) const;

  /// Returns the values as their declared types.
  TermList bind(std::span<const Param> params, const TermList& values);

  /// `value` as the declared type, without regard to sizes. `what` names it in errors.
  TermPtr with_type(const TypeExpr& type, std::string_view what, TermPtr value) const;
  /// Binds the type's new size names, and checks its other sizes.
  void check_sizes(const TypeExpr& type, const ops::Value& value);
  /// `value` as the declared result of this frame's definition.
  TermPtr as_result(TermPtr value);

  /// Checks ahead of a tail call that what `callee` declares of its result implies what this frame does, so that
  /// nothing remains to be done after the call. False if the callee declares too little.
  bool delegate_result(const Frame& callee) const;

  /// The `&&` and `||` with a scalar on the left that have turned out to have none on the right.
  std::unordered_set<const Expr*> lifted_logic;

 private:
  void assign(const Pattern& pattern, TermPtr value);
  /// Empty if the size is not known yet.
  std::optional<ir::Id> value_of(const SizeExpr& size) const;
  /// `[]` says nothing about the size of its rows. This is `typed`, with the declared sizes wherever `given` has it.
  TermPtr with_declared_rows(const TypeExpr& type, TermPtr given, TermPtr typed) const;

  Stage& stage_;
  const Code& code_;
  std::string function_;
  SitePtr caller_;
  TermList slots_;
};

ops::ValueType type_of(const TypeExpr& type);
/// `value` as a run-time value of exactly this type. `what` is the subject of the error otherwise.
ops::Value settle_as(Stage& stage, const ops::ValueType& type, std::string_view what, TermPtr value);
/// Whether it is `[]`, or a tuple or record with that in it.
bool holds_empty_list(TermPtr term);
/// Whether the type says anything about a size.
bool constrains_sizes(const TypeExpr& type);
/// "the argument 'x' of 'f'"
std::string describe_argument(const Code& code, std::size_t position);

}  // namespace weft::text
