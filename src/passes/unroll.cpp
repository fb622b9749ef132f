#include <algorithm>

#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

constexpr std::int64_t kMostTrips = 8;
constexpr std::int64_t kMostNodes = 400;

/// How many nodes the node becomes, or nothing if it holds a loop that cannot be unrolled.
std::optional<std::int64_t> unrolled_size(const Module& module, const Node& node) {
  std::int64_t trips = 1;
  if (repeats(node)) {
    const bool counts = node.kind == Kind::Generate || node.kind == Kind::Reduce || node.kind == Kind::For;
    const auto extent = counts && !node.ragged ? module.constant(node.operands[0]) : std::nullopt;
    if (!extent || extent->as_int() < 1 || extent->as_int() > kMostTrips) return std::nullopt;
    trips = extent->as_int();
  }
  std::int64_t size = 1;
  for (const RegionId region : node.regions) {
    for (const Id id : module[region].nodes) {
      const auto inner = unrolled_size(module, module[id]);
      if (!inner || trips * (size += *inner) > kMostNodes) return std::nullopt;
    }
  }
  return trips * size;
}

/// A few reductions over the same data, such as the sums of an array's three columns, can then share one pass.
bool is_few_reductions(const Module& module, const Node& node) {
  constexpr std::int64_t kFew = 4;
  const auto extent = node.kind == Kind::Generate ? module.constant(node.operands[0]) : std::nullopt;
  if (!extent || extent->as_int() < 1 || extent->as_int() > kFew ||
      node_count(module, node.regions[0]) * kFew > kMostNodes / 2)
    return false;
  const auto is_other_loop = [&](const Node& inner) {
    return repeats(inner) && (inner.kind != Kind::Reduce || inner.home != node.regions[0] ||
                              module[inner.operands[0]].home == node.regions[0]);
  };
  return !node.ragged && !any_node(module, node.regions[0], is_other_loop);
}

bool should_unroll(const Module& module, const Node& node) {
  // Copying long rows into a literal would cost more than the loop.
  const auto makes_long_rows = [&](Id result) {
    const Ids& shape = module[result].shape;
    return node.kind != Kind::For &&
           std::any_of(shape.begin(), shape.end(), [&](Id size) { return size == Id::None || !module.constant(size); });
  };
  return repeats(node) && (unrolled_size(module, node) || is_few_reductions(module, node)) &&
         std::none_of(node.results.begin(), node.results.end(), makes_long_rows);
}

class Unroller : public LoadKeeper {
 public:
  using LoadKeeper::LoadKeeper;

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (!should_unroll(source, node)) return LoadKeeper::rewrite(id);
    const bool is_loop = node.kind == Kind::For;
    Ids state = lookup_all(take(drop(node.operands, 1), is_loop ? node.results.size() : node.accumulators));
    std::vector<Ids> rows(node.results.size() - state.size());
    for (std::int64_t trip = 0; trip < source.constant(node.operands[0])->as_int(); ++trip) {
      const Ids values = expand(node.regions[0], joined({builder.i64(trip)}, is_loop ? state : Ids()));
      for (std::size_t k = 0; k < rows.size(); ++k) rows[k].push_back(values[state.size() + k]);
      if (is_loop) state = values;
      if (node.kind == Kind::Reduce) state = expand(node.regions[1], joined(state, take(values, state.size())));
    }
    bind(node.results, joined(state, mapped(rows, [&](const Ids& elements) { return builder.literal(elements); })));
  }
};

}  // namespace

std::optional<Module> unroll(const Module& module) {
  if (!any_node(module, [&](const Node& node) { return should_unroll(module, node); })) return std::nullopt;
  return rebuild<Unroller>(module);
}

}  // namespace weft::passes
