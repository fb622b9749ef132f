#pragma once

#include "ops/value.hpp"

/// Branches, loops and recursion. Each function given to one of these is called exactly once.
namespace weft::ops {

Value if_else(ir::Builder& builder, const Value& condition, const Thunk& then, const Thunk& otherwise);
/// `body` gets an i64 counter, then the state.
Value for_loop(ir::Builder& builder, const Value& trips, const Value& initial, const Binary& body);
Value while_loop(ir::Builder& builder, const Value& initial, const Unary& condition, const Unary& body);

/// A function that may call itself. Declare it, then define it; calls may come at any time after the declaration.
struct Recursive {
  ir::FunctionId id = ir::FunctionId::Entry;
  std::string name;
  std::vector<ValueType> parameters;
  ValueType result;
};

Recursive declare_function(ir::Builder& builder, std::string name, std::vector<ValueType> parameters, ValueType result);
void define_function(ir::Builder& builder, const Recursive& function, const Nary& body);
Value call(ir::Builder& builder, const Recursive& function, const Values& arguments);

/// The language's `assert`. `why` may be empty, and `condition` may be an array, all of which must hold.
Value assert_that(ir::Builder& builder, const Value& condition, std::string_view why, const Value& value);
Value trace(ir::Builder& builder, std::string_view label, const Value& value);
Value on(ir::Builder& builder, std::string_view device, const Thunk& function);

}  // namespace weft::ops
