#include "ops/operator.hpp"

#include <unordered_map>

#include "ir/copier.hpp"

namespace weft::ops {
namespace {

using ir::Kind;

struct NotElementwise {};

/// Copies a function of arrays as the function of scalars that it applies at every position. Throws NotElementwise
/// unless it is nests of Generates over the whole shape, which read arrays only at their own position.
class ScalarCore : ir::Copier {
 public:
  ScalarCore(Builder& builder, const Ids& sizes) : Copier(builder.module(), builder), sizes_(sizes) {}

  Ids apply(ir::RegionId function, const Ids& scalars) {
    for (std::size_t k = 0; k < scalars.size(); ++k) elements_[source[function].params[k]] = scalars[k];
    rewrite_nodes(function);
    return mapped(source[function].results, [&](Id array) { return element_of(array); });
  }

 private:
  void rewrite(Id id) override {
    const ir::Node& node = source[id];
    if (node.kind == Kind::Generate) return enter(node);
    if (node.kind == Kind::Index && elements_.contains(node.operands[0])) return bind(id, read(node));
    if (node.kind == Kind::Scalar && node.op == ScalarOp::InBounds && stays_in_bounds(node)) {
      return bind(id, builder.boolean(true));
    }
    if (node.kind == Kind::Check && axes_.contains(node.operands[1]) &&
        lookup(node.operands[0]) == builder.boolean(true)) {
      axes_.emplace(id, axes_.at(node.operands[1]));
      return;
    }
    copy(id);
  }

  Id lookup(Id id) override {
    if (axes_.contains(id) || elements_.contains(id)) throw NotElementwise{};
    return Copier::lookup(id);
  }

  void enter(const ir::Node& form) {
    if (depth_ == sizes_.size() || !known_equal(builder, {form.operands[0]}, {sizes_[depth_]})) throw NotElementwise{};
    const ir::Region& body = source[form.regions[0]];
    axes_[body.params[0]] = depth_++;
    rewrite_nodes(form.regions[0]);
    for (std::size_t k = 0; k < body.results.size(); ++k) {
      const Id value = body.results[k];
      if (depth_ + source[value].type.rank != sizes_.size()) throw NotElementwise{};
      elements_[form.results[k]] = depth_ == sizes_.size() ? lookup(value) : element_of(value);
    }
    --depth_;
  }

  Id read(const ir::Node& index) const {
    const std::size_t rank = index.operands.size() - 1;
    for (std::size_t k = 0; k < rank; ++k) {
      const auto axis = axes_.find(index.operands[1 + k]);
      if (axis == axes_.end() || axis->second != sizes_.size() - rank + k) throw NotElementwise{};
    }
    return element_of(index.operands[0]);
  }

  bool stays_in_bounds(const ir::Node& test) const {
    const auto axis = axes_.find(test.operands[0]);
    return axis != axes_.end() && known_equal(builder, {test.operands[1]}, {sizes_[axis->second]});
  }

  Id element_of(Id array) const {
    const auto found = elements_.find(array);
    if (found == elements_.end()) throw NotElementwise{};
    return found->second;
  }

  const Ids& sizes_;
  std::size_t depth_ = 0;
  std::unordered_map<Id, std::size_t> axes_;  ///< The counter of each Generate, and the axis that it runs along.
  std::unordered_map<Id, Id> elements_;       ///< Each array, and its element at the current position.
};

}  // namespace

Operator::Operator(Builder& builder, std::string_view operation, const Binary& function, const Seed& neutral,
                   const Value& array)
    : builder_(builder), operation_(operation), function_(function), array_(array) {
  length_of(builder, operation, array);
  row_ = row_type(builder, array);
  row_sizes_ = drop(extents(builder, array), 1);

  const ValueType element = with_rank(row_, 0);
  Value given = call_back(builder, neutral, element);
  const std::vector<ir::Type> fields = leaf_types(element);
  if (given.is_scalar() && fields == std::vector(fields.size(), builder.type(given.leaf))) {
    given = assemble(element, Ids(fields.size(), given.leaf));
  }
  neutral_ = conform(builder, fmt::format("the neutral element of {}", operation), given,
                     with_rank(element, std::min(given.rank, row_.rank)));
  if (row_.is_array()) inspect_rows();
}

void Operator::inspect_rows() {
  const std::vector<ValueType> sides{row_, row_};
  const ValueType both_sides = ValueType::tuple(sides);
  on_rows_ = builder_.region(Builder::Flow::Branch, leaf_types(both_sides), [&](const Ids& params) {
    for (const Id param : params) {
      for (int axis = 0; axis < row_.rank; ++axis) builder_.state_shape(param, axis, row_sizes_[axis]);
    }
    const Values rows = assemble(sides, params);
    const Value result = (*this)(rows[0], rows[1]);
    const auto as_size = [&](Id size) { return larger(builder_, size, builder_.i64(0)); };
    keeps_shape_ = known_equal(builder_, mapped(extents(builder_, result), as_size), mapped(row_sizes_, as_size));
    return leaves(result);
  });
  const ValueType element = with_rank(row_, 0);
  try {
    probe(builder_, {element, element}, [&](const Values& scalars) {
      return assemble(element, on_scalars()(leaves(scalars[0]), leaves(scalars[1])));
    });
  } catch (const NotElementwise&) {
    is_elementwise_ = false;
  }
}

Ids Operator::checked_row_sizes() const {
  Ids sizes = joined(take(row_sizes_, row_.rank - neutral_.rank), extents(builder_, neutral_));
  require_rows(builder_, operation_, array_, sizes);
  return sizes;
}

Value Operator::neutral() const {
  if (neutral_.rank == row_.rank) return neutral_;
  return repeated(builder_, operation_, take(row_sizes_, row_.rank - neutral_.rank), neutral_);
}

Value Operator::operator()(const Value& left, const Value& right) const {
  return conform(builder_, fmt::format("the result of the operator of {}", operation_),
                 call_back(builder_, function_, left, right), row_);
}

Builder::Combine Operator::on_scalars() const {
  return [this](const Ids& left, const Ids& right) {
    if (!row_.is_array()) return leaves((*this)(assemble(row_, left), assemble(row_, right)));
    const SiteKeeper keeper(builder_);
    return ScalarCore(builder_, row_sizes_).apply(on_rows_, joined(left, right));
  };
}

}  // namespace weft::ops
