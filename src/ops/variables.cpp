#include "ops/variables.hpp"

#include "ops/control.hpp"
#include "ops/staging.hpp"

namespace weft::ops {

Variable Variables::declare(Value value) {
  states_.push_back({std::move(value), builder_.current_region()});
  return static_cast<Variable>(states_.size() - 1);
}

void Variables::assign(Variable variable, Value value) {
  if (!can_assign(variable)) {
    fail(builder_,
         "a variable cannot be assigned here, inside a work-group kernel, a recursive function or the function of an "
         "operation such as map, since it was declared outside");
  }
  states_[ir::slot(variable)].value = std::move(value);
}

Variables::Carried Variables::assignable() const {
  Carried variables;
  for (std::size_t number = 0; number < states_.size(); ++number) {
    if (can_assign(static_cast<Variable>(number))) variables.push_back(static_cast<Variable>(number));
  }
  return variables;
}

Value Variables::pack(Value value, const Carried& variables) const {
  return Value::tuple(joined({std::move(value)}, mapped(variables, [&](Variable each) { return read(each); })));
}

Value Variables::unpack(const Value& packed, const Carried& variables) {
  for (std::size_t k = 0; k < variables.size(); ++k)
    states_[ir::slot(variables[k])] = {packed.parts[1 + k], builder_.current_region()};
  return packed.parts[0];
}

Value Variables::carry(const Carried& variables, const Thunk& construct) {
  const Value before = pack(Value::tuple({}), variables);
  try {
    return unpack(construct(), variables);
  } catch (...) {
    // The user's code may catch this and go on, without the branch or loop.
    unpack(before, variables);
    throw;
  }
}

Value Variables::if_else(const Value& condition, const Thunk& then, const Thunk& otherwise) {
  const Carried variables = assignable();
  if (variables.empty()) return ops::if_else(builder_, condition, then, otherwise);
  const Value before = pack(condition, variables);
  const auto carrying = [&](const Thunk& branch) {
    return [&] {
      unpack(before, variables);
      return pack(branch(), variables);
    };
  };
  return carry(variables, [&] { return ops::if_else(builder_, condition, carrying(then), carrying(otherwise)); });
}

Value Variables::for_loop(const Value& trips, const Value& initial, const Binary& body) {
  const Carried variables = assignable();
  if (variables.empty()) return ops::for_loop(builder_, trips, initial, body);
  const auto trip = [&](const Value& counter, const Value& packed) {
    return pack(body(counter, unpack(packed, variables)), variables);
  };
  return carry(variables, [&] { return ops::for_loop(builder_, trips, pack(initial, variables), trip); });
}

/// The IR's condition gives nothing but its verdict, and this one may assign. So it runs in the body, whose state says
/// whether to go on.
Value Variables::while_loop(const Value& initial, const Unary& condition, const Unary& body) {
  const Carried variables = assignable();
  if (variables.empty()) return ops::while_loop(builder_, initial, condition, body);
  const auto goes_on = [](const Value& packed) { return packed.parts[0].parts[0]; };
  const auto trip = [&](const Value& packed) {
    const Value state = unpack(packed, variables).parts[1];
    const Value holds = call_back(builder_, condition, state);
    const Value next = if_else(
        holds, [&] { return body(state); }, [&] { return Value(state); });
    return pack(Value::tuple({holds, next}), variables);
  };
  const Value first = pack(Value::tuple({Value::of(builder_.boolean(true)), initial}), variables);
  return carry(variables, [&] { return ops::while_loop(builder_, first, goes_on, trip); }).parts[1];
}

}  // namespace weft::ops
