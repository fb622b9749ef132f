#include "ops/optional_piece.hpp"

#include <algorithm>

#include "ir/copier.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::ops {

using namespace ir;

namespace {

/// The If that chooses all the vectors, if it ends the region or may be built again there. Otherwise None.
Id closing_branch(const Module& module, RegionId region, const Ids& vectors) {
  const Id branch = producer_of(module, vectors[0]);
  const auto is_chosen = [&](Id vector) { return producer_of(module, vector) == branch; };
  if (module[branch].kind != Kind::If || !std::all_of(vectors.begin(), vectors.end(), is_chosen)) return Id::None;
  const auto has_effect = [](const Node& node) {
    return node.retention != Retention::IfUsed || node.kind == Kind::Call || node.kind == Kind::Foreign;
  };
  if (module[branch].home != region) return holds_within(module, module[branch], has_effect) ? Id::None : branch;
  const Ids& nodes = module[region].nodes;
  const auto only_measures = [&](Id id) { return module[id].kind == Kind::Size; };
  return std::all_of(std::find(nodes.begin(), nodes.end(), branch) + 1, nodes.end(), only_measures) ? branch : Id::None;
}

Ids given_by(const Module& module, RegionId side, const Ids& vectors) {
  return mapped(vectors, [&](Id vector) { return module[side].results[module[vector].position]; });
}

bool is_zero_or_one(const Module& module, Id size) {
  if (size == Id::None) return false;
  if (const auto constant = module.constant(size)) return constant->bits <= 1;
  const Node& node = module[size];
  if (node.kind == Kind::Check) return is_zero_or_one(module, node.operands[1]);
  return node.kind == Kind::Scalar && node.op == ScalarOp::Cast &&
         module[node.operands[0]].type.element == ScalarType::Bool;
}

/// `budget` bounds the search, since branches that share their values could make it exponential.
bool is_optional(const Module& module, RegionId region, const Ids& vectors, int& budget) {
  if (--budget < 0) return false;
  const Id branch = closing_branch(module, region, vectors);
  if (branch == Id::None) return is_zero_or_one(module, module[vectors[0]].shape[0]);
  const auto side_is = [&](RegionId side) {
    return is_optional(module, side, given_by(module, side, vectors), budget);
  };
  return std::all_of(module[branch].regions.begin(), module[branch].regions.end(), side_is);
}

class EntryCopier : public Copier {
 public:
  EntryCopier(Builder& builder, RegionId region, Id index) : Copier(builder.module(), builder) {
    bind(source[region].params[0], index);
  }

  /// Whether the vectors have an element, and then those elements.
  Ids entry(RegionId region, const Ids& vectors) {
    const Id branch = closing_branch(source, region, vectors);
    for (const Id id : source[region].nodes) {
      if (id == branch) break;
      visit(id);
    }
    if (branch == Id::None) return first_elements(lookup_all(vectors));
    const auto side = [&](int which) {
      return [&, inner = source[branch].regions[which]] { return entry(inner, given_by(source, inner, vectors)); };
    };
    return builder.if_else(lookup(source[branch].operands[0]), side(0), side(1));
  }

 private:
  Ids first_elements(const Ids& vectors) {
    const Id has_one = builder.scalar(ScalarOp::Lt, {builder.i64(0), builder.size(vectors[0], 0)});
    const auto first = [&](Id vector) { return builder.index(vector, {builder.i64(0)}); };
    const auto zero = [&](Id vector) { return builder.constant(Scalar::of_int(builder.type(vector).element, 0)); };
    return joined({has_one},
                  builder.if_else(
                      has_one, [&] { return mapped(vectors, first); }, [&] { return mapped(vectors, zero); }));
  }
};

}  // namespace

std::optional<Ids> join_optional_pieces(Builder& builder, Id n, RegionId region, const Ids& vectors) {
  int branches = 128;
  if (vectors.empty() || !is_optional(builder.module(), region, vectors, branches)) return std::nullopt;
  const auto entry = [&](Id index) { return EntryCopier(builder, region, index).entry(region, vectors); };
  return drop(builder.compact(n, {static_cast<int>(vectors.size())}, entry), 1);
}

}  // namespace weft::ops
