#include "ops/hints.hpp"

#include "ops/staging.hpp"

namespace weft::ops {

// A hint is plain arithmetic that gives the value back, so no pass or back end need know of it. The cost model does.
Value expect_trips(Builder& builder, const Value& trips, const Value& value) {
  const Id expected = widened(builder, integer_of(builder, "the number of trips given to expect_trips", trips));
  if (const auto constant = builder.module().constant(expected); constant && constant->as_int() < 0)
    fail(builder, "expect_trips cannot expect {} trips", constant->as_int());
  const auto element = [&] { return builder.type(value.leaf).element; };
  if (!value.is_scalar() || is_float(element())) {
    fail(builder, "expect_trips is for a loop's count or condition, but got {}", type_names(builder, {value}));
  }
  if (element() == ScalarType::Bool) {
    const Id remaining = select(builder, value.leaf, larger(builder, expected, builder.i64(1)), builder.i64(0));
    return like(builder, value, {builder.scalar(ScalarOp::Ne, {remaining, builder.i64(0)})});
  }
  const Id count = builder.cast(element(), expected);
  return like(builder, value, {select(builder, is_equal(builder, value.leaf, count), count, value.leaf)});
}

}  // namespace weft::ops
