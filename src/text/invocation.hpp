#pragma once

#include "text/evaluator.hpp"
#include "text/library.hpp"

namespace weft::text {

/// One call of a builtin. It hands out the arguments, by position, in the forms that src/ops takes.
class Invocation {
 public:
  Invocation(Evaluator& evaluator, const Builtin& builtin, const TermList& arguments)
      : evaluator(evaluator),
        stage(evaluator.stage()),
        builder(stage.builder),
        builtin(builtin),
        arguments(arguments) {}

  TermPtr give(const ops::Value& value) const { return stage.terms.data(value); }
  [[noreturn]] void fail_argument(std::size_t position, std::string_view wanted) const;

  TermPtr data(std::size_t position) const;
  ops::Value value(std::size_t position) const;
  ops::Values values_from(std::size_t position) const;
  /// An argument whose literals take their element type from another argument.
  ops::Value value_like(std::size_t position, std::size_t other) const;
  TermPtr array(std::size_t position) const;
  /// The arrays that follow the function, whose literals take the types that it needs. `leading` go before the
  /// elements.
  ops::Values arrays_for_function(const TermList& leading = {}) const;
  ops::Seed seed(TermPtr term) const;
  const std::string& string(std::size_t position) const;
  int constant_integer(std::size_t position) const;

  TermPtr function(std::size_t position) const;
  /// Calls `function` for an operation. A literal result takes its type from `context`.
  ops::Value call_back(TermPtr function, TermList inputs, const Sketch& context = {}) const;
  ops::Nary nary(std::size_t position) const;
  ops::Unary unary(std::size_t position) const;
  ops::Binary binary(std::size_t position) const;
  /// A function whose result has the type of its first argument.
  ops::Binary combiner(std::size_t position) const;

  Evaluator& evaluator;
  Stage& stage;
  ir::Builder& builder;
  const Builtin& builtin;
  const TermList& arguments;
};

}  // namespace weft::text
