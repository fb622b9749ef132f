#pragma once

#include "ops/value.hpp"

/// Operations that combine, select or order the elements of an array.
///
/// A `neutral` is asked for the type of the array's elements, at rank 0. Where the operator works on rows, it may give
/// a row, or anything that can be repeated to fit one. A function may be called any number of times.
namespace weft::ops {

Value reduce(ir::Builder& builder, const Binary& op, const Seed& neutral, const Value& array);
Value reduce_comm(ir::Builder& builder, const Binary& op, const Seed& neutral, const Value& array);
Value scan(ir::Builder& builder, const Binary& op, const Seed& neutral, const Value& array);
Value exscan(ir::Builder& builder, const Binary& op, const Seed& neutral, const Value& array);
/// `function` gets the state, then an element.
Value fold(ir::Builder& builder, const Binary& function, const Value& initial, const Value& array);
Value traverse(ir::Builder& builder, const Binary& function, const Value& initial, const Value& array);

// Of all elements. A tuple or record is taken part by part, and a scalar is its own total. To compare two values, use
// apply with ScalarOp::Min or Max.
Value sum(ir::Builder& builder, const Value& array);
Value product(ir::Builder& builder, const Value& array);
Value mean(ir::Builder& builder, const Value& array);
Value any(ir::Builder& builder, const Value& array);
Value all(ir::Builder& builder, const Value& array);
Value min(ir::Builder& builder, const Value& array);
Value max(ir::Builder& builder, const Value& array);

Value argmin(ir::Builder& builder, const Value& vector);
Value argmax(ir::Builder& builder, const Value& vector);
Value count(ir::Builder& builder, const Unary& predicate, const Value& array);
Value dot(ir::Builder& builder, const Value& left, const Value& right);
Value matmul(ir::Builder& builder, const Value& left, const Value& right);

Value filter(ir::Builder& builder, const Unary& predicate, const Value& array);
Value partition(ir::Builder& builder, const Unary& predicate, const Value& array);
Value flat_map(ir::Builder& builder, const Unary& function, const Value& array);

Value scatter(ir::Builder& builder, const Value& destination, const Value& indices, const Value& values);
Value scatter_unique(ir::Builder& builder, const Value& destination, const Value& indices, const Value& values);
Value histogram(ir::Builder& builder, const Binary& op, const Seed& neutral, const Value& bins, const Value& indices,
                const Value& values);

Value segmented_reduce(ir::Builder& builder, const Binary& op, const Seed& neutral, const Value& lengths,
                       const Value& array);
Value segmented_scan(ir::Builder& builder, const Binary& op, const Seed& neutral, const Value& lengths,
                     const Value& array);

// Tuples, records and rows compare from left to right.
Value sort(ir::Builder& builder, const Value& array);
Value argsort(ir::Builder& builder, const Value& array);
Value sort_by(ir::Builder& builder, const Unary& key, const Value& array);
Value sort_with(ir::Builder& builder, const Binary& less, const Value& array);
Value unique(ir::Builder& builder, const Value& array);
Value group_by(ir::Builder& builder, const Unary& key, const Value& array);
/// For an array of things to find, gives an array of positions.
Value search_sorted(ir::Builder& builder, const Value& array, const Value& sought);

}  // namespace weft::ops
