#pragma once

#include <fmt/core.h>

#include "ir/arithmetic.hpp"
#include "ir/site_keeper.hpp"
#include "ops/value.hpp"
#include "support/lists.hpp"

/// What the operations share. Front ends have no use for this.
namespace weft::ops {

using ir::Builder;
using ir::Id;
using ir::Ids;
using IndexFunction = std::function<Value(const Ids& indices)>;

/// Of one Check or Trace.
constexpr std::size_t kMaxDetails = 16;

template <class... Arguments>
[[noreturn]] void fail(const Builder& builder, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  fail_at(builder.site(), fmt::format(pattern, std::forward<Arguments>(arguments)...));
}

using ir::SiteKeeper;

/// Every call into a front end goes through here, so that later errors still point at the operation.
template <class Function, class... Arguments>
Value call_back(Builder& builder, const Function& function, const Arguments&... arguments) {
  const SiteKeeper keeper(builder);
  return function(arguments...);
}

/// "f32, i32[_] and bool"
std::string type_names(const Builder& builder, const Values& values);

/// Any integer as an I64. A u64 too large for that becomes the greatest I64, and so stays too large.
Id widened(Builder& builder, Id integer);
/// A constant that suits the target: how much work one thread of a CPU, or one work-item of a GPU, should take.
inline Id grain(Builder& builder, std::int64_t on_cpu, std::int64_t on_device) {
  return select(builder, builder.on_device(), builder.i64(on_device), builder.i64(on_cpu));
}

// Demands on operands. `what` reads as the subject of a sentence: "the size given to iota".
Id integer_of(const Builder& builder, std::string_view what, const Value& value);
Id bool_of(const Builder& builder, std::string_view what, const Value& value);
/// What the user's predicate says of an element.
Id holds_for(Builder& builder, std::string_view operation, const Unary& predicate, const Value& element);
/// An integer, or the integers of a tuple.
Ids integers_of(const Builder& builder, std::string_view what, const Value& value);
/// An integer or a tuple of them, as sizes that are not negative.
Ids sizes_of(Builder& builder, std::string_view what, const Value& value);
Id integer_vector_of(const Builder& builder, std::string_view what, const Value& value);
/// The outer size of an operand of `operation`, which must be an array.
Id length_of(Builder& builder, std::string_view operation, const Value& array);
/// Fails if `value` is a tuple or record that holds arrays.
void require_element(const Builder& builder, std::string_view operation, const Value& value);

/// `pattern`, which holds no arrays, with other leaves, all of one rank.
Value like(const Builder& builder, const Value& pattern, const Ids& ids);
Value transform_leaves(const Builder& builder, const Value& value, const std::function<Id(Id)>& function);
ValueType element_type(const Builder& builder, const Value& array);
ValueType row_type(const Builder& builder, const Value& array);

/// The size of each axis. The fields of an array agree, so the first speaks for all.
Ids extents(Builder& builder, const Value& array);
/// Whether the two sizes are known to be equal without running anything.
bool known_equal(const Builder& builder, const Ids& left, const Ids& right);
Ids same_sizes(Builder& builder, const Ids& left, const Ids& right);
/// Requires the rows of `array` to have these sizes. An empty array may have 0 instead, for want of a row to tell by.
void require_rows(Builder& builder, std::string_view operation, const Value& array, const Ids& sizes);
/// The product of sizes, checked for overflow.
Id element_count(Builder& builder, std::string_view operation, const Ids& sizes);
/// The leading elements of `array` in a new shape. Unchecked.
Value viewed(Builder& builder, const Value& array, const Ids& sizes);

/// A nest of Generates, one for each size. Without sizes, the one value of `function`.
Value tabulate(Builder& builder, std::string_view operation, const Ids& sizes, const IndexFunction& function);
/// The element or row at these leading indices. Unchecked.
Value element_at(Builder& builder, const Value& array, const Ids& indices);
/// The same, for rows that are known to have these sizes.
Value row_at(Builder& builder, const Value& array, const Ids& indices, const Ids& sizes);
/// The element at the last indices, as if `array` were repeated along the axes that it lacks. Unchecked.
Value repeated_at(Builder& builder, const Value& array, const Ids& indices);
/// `array[source(i)]` for each i below n. Unchecked.
Value rearranged(Builder& builder, const Value& array, Id n, const std::function<Id(Id)>& source);
/// `array[p]` for each p in the I64 vector `positions`. Unchecked.
Value permuted(Builder& builder, const Value& array, Id positions);
/// `array` with an element or row replaced. Unchecked.
Value replaced(Builder& builder, const Value& array, const Ids& indices, const Value& item);
Value repeated(Builder& builder, std::string_view operation, const Ids& counts, const Value& item);

}  // namespace weft::ops
