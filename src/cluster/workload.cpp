#include "cluster/workload.hpp"

#include <cmath>

#include "ir/arithmetic.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

/// For a loop or a call whose length only running it can tell.
constexpr double kUnknownTrips = 32;
constexpr int kDeepestExtent = 3;

bool can_be_split(const Node& node) { return node.is_parallel() || node.kind == Kind::Sort; }

/// Counts trips as an F64, from what is known before a node runs.
class TripCounter {
 public:
  TripCounter(const Module& source, Builder& builder, const Node& outer, const Threshold::Lookup& lookup)
      : source_(source), builder_(builder), inputs_(inputs_of(source, outer)), lookup_(lookup) {}

  /// `unknown` stands for the node's own extent, if nothing tells it.
  Id trips(const Node& node, double unknown) {
    if (node.kind == Kind::Sort) return extent(source_[node.operands[0]].shape[0], unknown);
    if (node.kind == Kind::Call) return number(unknown);
    Id inside = number(0);
    for (const RegionId region : node.regions) {
      for (const Id id : source_[region].nodes) {
        if (source_[id].has_results() || source_[id].kind == Kind::Sort)
          inside = add(builder_, inside, trips(source_[id], kUnknownTrips));
      }
    }
    if (node.kind == Kind::If) return inside;
    for (const Id result : node.is_parallel() ? source_[node.regions[0]].results : Ids()) {
      Id elements = number(1);
      for (const Id size : source_[result].shape) elements = multiply(builder_, elements, extent(size, 1));
      inside = larger(builder_, inside, elements);
    }
    const bool is_counted = node.is_parallel() || node.kind == Kind::For;
    return multiply(builder_, is_counted ? extent(node.operands[0], unknown) : number(kUnknownTrips),
                    larger(builder_, inside, number(1)));
  }

  /// Of the largest operation that is not inside another.
  Id most_trips(const Node& node) {
    if (can_be_split(node) || node.kind == Kind::Call) return trips(node, INFINITY);
    Id most = number(0);
    for (const RegionId region : node.regions) {
      for (const Id id : source_[region].nodes) {
        if (has_parallel_work(source_, source_[id])) most = larger(builder_, most, most_trips(source_[id]));
      }
    }
    return most;
  }

 private:
  Id number(double value) { return builder_.constant(Scalar::of_float(ScalarType::F64, value)); }

  /// An extent that is worked out inside is taken to be like the largest number that goes into it.
  Id extent(Id id, double unknown, int depth = 0) {
    if (id == Id::None) return number(unknown);
    const Node& node = source_[id];
    if (node.type != Type{}) return number(0);
    if (node.kind == Kind::Constant || contains(inputs_, id)) return builder_.cast(ScalarType::F64, lookup_(id));
    const Node* loop = node.kind == Kind::Param && node.position == 0 ? ir::counted_loop(source_, node.home) : nullptr;
    if (depth == kDeepestExtent || (loop == nullptr && node.kind != Kind::Scalar)) return number(unknown);
    if (loop != nullptr) return extent(loop->operands[0], unknown, depth + 1);
    Id most = number(0);
    for (const Id operand : node.operands) most = larger(builder_, most, extent(operand, unknown, depth + 1));
    return most;
  }

  const Module& source_;
  Builder& builder_;
  Ids inputs_;
  const Threshold::Lookup& lookup_;
};

}  // namespace

Id Threshold::is_reached_by(Id elements) const {
  if (split_from_ == 0) return builder_.boolean(true);
  const Id limit = builder_.constant(Scalar::of_int(ScalarType::F64, split_from_));
  return is_at_most(builder_, limit, builder_.cast(ScalarType::F64, elements));
}

Id Threshold::is_reached_in(const Node& node, const Lookup& lookup) const {
  return is_reached_by(TripCounter(source_, builder_, node, lookup).most_trips(node));
}

bool has_parallel_work(const Module& module, const Node& node) {
  return holds_within(module, node, [&](const Node& inner) {
    if (inner.kind != Kind::Call) return can_be_split(inner);
    const auto functions = joined({inner.callee}, callees_of(module, module[inner.callee].body));
    return std::ranges::any_of(functions,
                               [&](FunctionId id) { return any_node(module, module[id].body, can_be_split); });
  });
}

}  // namespace weft::cluster
