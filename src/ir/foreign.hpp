#pragma once

#include "ir/module.hpp"
#include "support/foreign_call.hpp"

namespace weft::ir {

/// The node's operands start with its values, but for those of Role::Out.
struct ForeignStep : ForeignCall {};

/// One of a Foreign node's values: an operand, or for Role::Out the operands that are its sizes. Each is a position.
struct ForeignValue {
  Role role = Role::In;
  ScalarType element = ScalarType::I64;
  std::size_t operand = 0;
  int rank = 0;

  bool is_result() const { return role == Role::Out || role == Role::InOut; }
};

std::vector<ForeignValue> foreign_values(const Node& step);

/// A Foreign node that is the node, is inside it, or is in a function that it can lead to. Null if there is none.
const Node* foreign_step_in(const Module& module, const Node& node);
const Node* foreign_step_in(const Module& module, FunctionId function);

/// Whether the node can lead to a foreign step without results. Those are run for their effects, which keep their
/// order.
bool has_effects(const Module& module, const Node& node);

/// Throws Error for a Foreign node where only a kernel could run it. A Generate is no such place, as it can be a loop.
void require_foreign_steps_outside_kernels(const Module& module);

}  // namespace weft::ir
