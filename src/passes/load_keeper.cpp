#include "passes/load_keeper.hpp"

#include <algorithm>

#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

bool is_index_arithmetic(const Node& node) { return node.kind == Kind::Scalar && node.type == Type{}; }

/// What these are worked out from by arithmetic on indices. Nothing if that would take long to find.
std::optional<Ids> leaves_of(const Module& module, Ids values) {
  constexpr std::size_t kMostNodes = 64;
  Ids leaves;
  for (std::size_t next = 0; next < values.size(); ++next) {
    if (next == kMostNodes) return std::nullopt;
    const Node& node = module[values[next]];
    if (!is_index_arithmetic(node)) {
      leaves.push_back(values[next]);
      continue;
    }
    for (const Id operand : node.operands) {
      if (!contains(values, operand)) values.push_back(operand);
    }
  }
  return leaves;
}

}  // namespace

void LoadKeeper::rewrite(Id id) {
  if (source[id].kind == Kind::Index) keep_in_its_loops(source[id]);
  copy(id);
}

void LoadKeeper::keep_in_its_loops(const Node& load) {
  const Ids indices = drop(load.operands, 1);
  if (std::ranges::none_of(indices, [&](Id index) { return is_index_arithmetic(source[index]); })) return;
  const auto terms = leaves_of(source, indices);
  if (!terms) return;
  const Module& module = builder.module();
  const auto unfolded = leaves_of(module, lookup_all(*terms));
  const auto folded = leaves_of(module, lookup_all(indices));
  if (!unfolded || !folded) return;
  const auto is_lost_counter = [&](Id leaf) {
    const Node& node = module[leaf];
    return node.kind == Kind::Param && node.type == Type{} && node.home != module[FunctionId::Entry].body &&
           !contains(*folded, leaf);
  };
  if (std::ranges::any_of(*unfolded, is_lost_counter)) builder.fence();
}

}  // namespace weft::passes
