#include "text/invocation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/literals.hpp"
#include "text/loop_state.hpp"

namespace weft::text {

void Invocation::fail_argument(std::size_t position, std::string_view wanted) const {
  stage.fail(fmt::format("argument {} of '{}' must be {}, but is {}", position + 1, builtin.name, wanted,
                         describe(arguments[position])));
}

TermPtr Invocation::data(std::size_t position) const {
  if (!arguments[position]->is_data) fail_argument(position, "a number, an array, a tuple or a record");
  return arguments[position];
}

ops::Value Invocation::value(std::size_t position) const { return settle(stage, data(position)); }

ops::Values Invocation::values_from(std::size_t position) const {
  ops::Values values;
  for (; position < arguments.size(); ++position) values.push_back(value(position));
  return values;
}

ops::Value Invocation::value_like(std::size_t position, std::size_t other) const {
  return settle(stage, data(position), at_rank(sketch_of(data(other)), 0));
}

TermPtr Invocation::array(std::size_t position) const {
  if (!arguments[position]->sketch.is_array()) fail_argument(position, "an array");
  return arguments[position];
}

ops::Values Invocation::arrays_for_function(const TermList& leading) const {
  const TermPtr callee = function(0);
  if (std::ranges::none_of(arguments, &Term::is_literal)) return values_from(1);
  TermList samples = leading;
  for (std::size_t position = 1; position < arguments.size(); ++position) {
    samples.push_back(sample_element(stage, array(position)));
  }
  samples = typed_arguments(stage, samples, [&](const TermList& inputs) {
    const TermPtr result = evaluator.apply(callee, inputs);
    if (result->is_data) settle(stage, result);  // A literal result tells what it needs only as it is worked out.
    return std::vector<TermList>{};
  });
  ops::Values arrays;
  for (std::size_t position = 1; position < arguments.size(); ++position) {
    arrays.push_back(settle(stage, arguments[position], sketch_of(samples[leading.size() + position - 1])));
  }
  return arrays;
}

ops::Seed Invocation::seed(TermPtr term) const {
  return [this, term](const ops::ValueType& element) {
    // The operation may ask from inside a region of its own.
    const Stage::Scope scope(stage, Stage::Scope::Kind::Branch);
    const Sketch type = sketch_of(element);
    return settle(stage, spread_over(stage, term, type), type);
  };
}

const std::string& Invocation::string(std::size_t position) const {
  if (arguments[position]->kind != Term::Kind::String) fail_argument(position, "a string");
  return arguments[position]->text;
}

int Invocation::constant_integer(std::size_t position) const {
  const ops::Value number = value(position);
  const std::optional<Scalar> known = number.is_scalar() ? builder.module().constant(number.leaf) : std::nullopt;
  if (!known || !is_integer(known->type)) fail_argument(position, "a constant integer");
  return static_cast<int>(Scalar::of_float(ScalarType::I32, known->as_float()).as_int());
}

TermPtr Invocation::function(std::size_t position) const {
  if (!arguments[position]->is_function()) fail_argument(position, "a function");
  return arguments[position];
}

ops::Value Invocation::call_back(TermPtr function, TermList inputs, const Sketch& context) const {
  const Stage::Scope scope(stage, Stage::Scope::Kind::Repeated);
  const TermPtr result = evaluator.apply(function, std::move(inputs));
  if (!result->is_data)
    stage.fail(fmt::format("the function given to '{}' cannot return {}", builtin.name, describe(result)));
  const Code* code = function->code;
  return settle(stage, code != nullptr ? evaluator.as_elements(*code, *code->body, result) : result, context);
}

ops::Nary Invocation::nary(std::size_t position) const {
  return [this, term = function(position)](const ops::Values& inputs) {
    return call_back(term, stage.terms.data(inputs));
  };
}

ops::Unary Invocation::unary(std::size_t position) const {
  return [this, term = function(position)](const ops::Value& input) { return call_back(term, {give(input)}); };
}

ops::Binary Invocation::binary(std::size_t position) const {
  return [this, term = function(position)](const ops::Value& left, const ops::Value& right) {
    return call_back(term, {give(left), give(right)});
  };
}

ops::Binary Invocation::combiner(std::size_t position) const {
  return [this, term = function(position)](const ops::Value& left, const ops::Value& right) {
    return call_back(term, {give(left), give(right)}, sketch_of(give(left)));
  };
}

}  // namespace weft::text
