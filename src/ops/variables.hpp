#pragma once

#include "ops/value.hpp"

namespace weft::ops {

enum class Variable : std::uint32_t {};

/// Variables, for a front end that has statements. They never reach the IR: each branch or loop carries those of the
/// region around it, as more results or more state.
class Variables {
 public:
  explicit Variables(ir::Builder& builder) : builder_(builder) {}

  Variable declare(Value value);
  const Value& read(Variable variable) const { return states_[ir::slot(variable)].value; }
  /// False in a region that does not carry it: a function, a parallel form or a work-group kernel.
  bool can_assign(Variable variable) const { return states_[ir::slot(variable)].region == builder_.current_region(); }
  /// `value` has the variable's type.
  void assign(Variable variable, Value value);

  // As the operations of the same names, but the callbacks may assign.
  Value if_else(const Value& condition, const Thunk& then, const Thunk& otherwise);
  Value for_loop(const Value& trips, const Value& initial, const Binary& body);
  Value while_loop(const Value& initial, const Unary& condition, const Unary& body);

 private:
  struct State {
    Value value;
    ir::RegionId region;  ///< That carries it now.
  };
  using Carried = std::vector<Variable>;

  Carried assignable() const;
  /// A tuple of `value` and the variables' values.
  Value pack(Value value, const Carried& variables) const;
  /// The reverse, which moves the variables to the current region.
  Value unpack(const Value& packed, const Carried& variables);
  /// Unpacks what `construct` gives. If it throws, the variables are as they were.
  Value carry(const Carried& variables, const Thunk& construct);

  ir::Builder& builder_;
  std::vector<State> states_;
};

}  // namespace weft::ops
