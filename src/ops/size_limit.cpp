#include "ops/size_limit.hpp"

#include <algorithm>

#include "ops/staging.hpp"

namespace weft::ops {
namespace {

using ir::Kind;

constexpr double kLargestStored = 0x1p48;
constexpr double kLargestChecked = 0x1p52;
constexpr double kLargestAssumed = 0x1p56;
constexpr double kLargestInteger = 0x1p63;

struct Range {
  double low = -kLargestInteger;
  double high = kLargestInteger;

  double magnitude() const { return std::max(-low, high); }
};

/// Bounds an I64 by the sizes and constants that it is made from.
class Estimate {
 public:
  explicit Estimate(const ir::Builder& builder) : builder_(builder) {}

  bool is_modest(Id size) { return range_of(size).high <= kLargestAssumed && nodes_left_ >= 0; }

 private:
  Range range_of(Id id) {
    if (--nodes_left_ < 0) return {};
    const ir::Node& node = builder_[id];
    if (node.kind == Kind::Constant) return {node.constant.as_float(), node.constant.as_float()};
    if (node.kind == Kind::Size) return {0, kLargestStored};
    if (node.kind == Kind::Check) return range_of(node.operands[1]);
    Range range = node.kind == Kind::Scalar ? range_of_operation(node) : Range{};
    if (range.low < -kLargestInteger || range.high > kLargestInteger) range = {};
    if (!builder_.is_known_size(id, 0)) return range;
    // A size that is not modest has had the check.
    return {0, range.high <= kLargestAssumed ? range.high : kLargestChecked};
  }

  Range range_of_operation(const ir::Node& node) {
    const ScalarType from = builder_.type(node.operands.back()).element;
    if (node.op == ScalarOp::Cast && !is_float(from) && from != ScalarType::U64) {
      return {Scalar::least(from).as_float(), Scalar::greatest(from).as_float()};
    }
    if (node.operands.size() < 2) return {};
    const Range x = range_of(node.operands.end()[-2]);
    const Range y = range_of(node.operands.back());
    const bool may_wrap = std::max(x.magnitude(), y.magnitude()) >= kLargestInteger / 2;
    switch (node.op) {
      case ScalarOp::Add: return may_wrap ? Range{} : Range{x.low + y.low, x.high + y.high};
      case ScalarOp::Sub: return may_wrap ? Range{} : Range{x.low - y.high, x.high - y.low};
      case ScalarOp::Mul: return within(x.magnitude() * y.magnitude());
      case ScalarOp::Min: return {std::min(x.low, y.low), std::min(x.high, y.high)};
      case ScalarOp::Max: return {std::max(x.low, y.low), std::max(x.high, y.high)};
      case ScalarOp::Select: return {std::min(x.low, y.low), std::max(x.high, y.high)};
      case ScalarOp::Div:
      case ScalarOp::FloorDiv:
      case ScalarOp::Shr: return within(x.magnitude());
      case ScalarOp::Rem:
      case ScalarOp::FloorMod: return within(y.magnitude());
      case ScalarOp::And: return y.low >= 0 ? Range{0, y.high} : Range{};
      default: return {};
    }
  }

  static Range within(double magnitude) { return {-magnitude, magnitude}; }

  const ir::Builder& builder_;
  int nodes_left_ = 256;
};

}  // namespace

Id limited_size(Builder& builder, Id size) {
  if (Estimate(builder).is_modest(builder.canonical(size))) return size;
  builder.require(is_at_most(builder, size, builder.i64(static_cast<std::int64_t>(kLargestChecked))),
                  "out of memory: size {} is over the limit of 2^52", {size});
  return size;
}

Id array_size(Builder& builder, Id integer) {
  return builder.checked_size(limited_size(builder, widened(builder, integer)));
}

Ids array_shape(Builder& builder, std::string_view what, const Value& shape) {
  return mapped(integers_of(builder, what, shape), [&](Id integer) { return array_size(builder, integer); });
}

}  // namespace weft::ops
