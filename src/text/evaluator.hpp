#pragma once

#include "ops/control.hpp"
#include "text/frame.hpp"

namespace weft::text {

/// Runs a program on placeholders, which builds its IR. Use it on the deep stack.
/// Expressions are in evaluator.cpp, and calls in calls.cpp.
class Evaluator {
 public:
  /// `program_size` counts expressions, and sets how much work is too much.
  Evaluator(Stage& stage, std::size_t program_size);

  Stage& stage() const { return stage_; }

  /// The function or constant that a definition stands for, as `user` sees it. `user` may be null.
  TermPtr definition(const Def& def, const Def* user);
  /// Calls any function at the builder's site.
  TermPtr apply(TermPtr function, TermList arguments);

  /// A function term for a stencil's `at`.
  TermPtr neighbour(const ops::Nary& at);
  /// Records that a trace was staged: a call that has one must be staged again each time.
  void note_trace() { ++traces_; }

  /// The definitions that have been staged to the end, with no literal left open in their result.
  const std::unordered_set<const Def*>& staged() const { return staged_; }
  /// A measure of how far staging has come.
  std::size_t steps() const { return steps_; }

  /// Sees, and may replace, each value that is about to give a computed array its element type.
  using ElementHook = std::function<TermPtr(Stage&, const Code&, const Expr&, TermPtr value)>;
  void hook_elements(ElementHook hook) { element_hook_ = std::move(hook); }
  /// Passes `value`, which `expr` in `code` gave, through the hook.
  TermPtr as_elements(const Code& code, const Expr& expr, TermPtr value) const {
    return element_hook_ ? element_hook_(stage_, code, expr, value) : value;
  }

 private:
  /// An IR function, for one function term and one signature of arguments.
  struct Instance {
    ops::Recursive function;
    TermList arguments;  ///< Of the first call.
    bool has_trace = false;
  };
  /// The instances under construction that one call from outside a cycle of definitions has led to.
  using Family = std::unordered_map<const Def*, const Instance*>;
  /// What the definition that is being probed passes to itself.
  struct SelfCalls {
    const Def* def = nullptr;
    std::vector<TermList> arguments;
  };

  TermPtr evaluate(const Expr& expr, Frame& frame);
  TermList evaluate_children(const Expr& expr, Frame& frame);
  /// Evaluates a definition's body, checking the declared result in each branch where no tail call does so.
  TermPtr evaluate_result(const Expr& expr, Frame& frame);
  TermPtr lambda(const Expr& expr, const Frame& frame);
  TermPtr operation(const Expr& expr, Frame& frame);
  TermPtr compound(const Expr& expr, Frame& frame);
  TermPtr index(const Expr& expr, Frame& frame);
  TermPtr comprehension(const Expr& expr, Frame& frame, std::size_t counter);
  TermPtr loop(const Expr& expr, Frame& frame);
  void bind_lets(const Expr& expr, Frame& frame);

  void count_step();
  TermList fit_arguments(TermPtr function, TermList arguments);
  TermPtr call_supplied(const Supplied& function, const TermList& arguments);
  TermPtr call_once(TermPtr function, const TermList& arguments);
  TermPtr inline_call(TermPtr function, const TermList& arguments);
  TermPtr recursive_call(TermPtr function, TermList arguments);
  TermPtr tail_call(TermPtr function, TermList arguments, Frame& frame);
  TermPtr call_instance(TermPtr function, const TermList& arguments, TermPtr signature, const ops::ValueType& result);
  TermPtr constant(TermPtr closure);

  Stage& stage_;
  ir::RegionId entry_region_;
  std::size_t steps_ = 0;
  std::size_t step_limit_;
  std::size_t repeated_steps_ = 0;  ///< In large calls that had been expanded before.
  std::size_t repeat_limit_;
  std::size_t traces_ = 0;
  int depth_ = 0;
  SelfCalls self_calls_;
  std::deque<ops::Nary> neighbours_;
  std::unordered_set<const Def*> staged_;
  std::unordered_map<TermPtr, TermPtr> constants_;
  std::unordered_map<TermPtr, Instance> instances_;          ///< By signature.
  std::unordered_map<TermPtr, ops::ValueType> large_calls_;  ///< The results of those too large to inline again.
  std::unordered_set<TermPtr> open_calls_;                   ///< As large, but their results have no type yet.
  std::unordered_map<int, Family> families_;                 ///< The innermost one of each cycle.
  ElementHook element_hook_;
};

}  // namespace weft::text
