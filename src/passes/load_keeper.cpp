#include "passes/load_keeper.hpp"

#include <algorithm>

#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

constexpr std::size_t kMostNodes = 64;

bool is_index_arithmetic(const Node& node) { return node.kind == Kind::Scalar && node.type == Type{}; }

void append_new(Ids& values, const Ids& more) {
  for (const Id id : more) {
    if (!contains(values, id)) values.push_back(id);
  }
}

/// What these are worked out from by arithmetic on indices. Nothing if that would take long to find.
std::optional<Ids> leaves_of(const Module& module, Ids values) {
  Ids leaves;
  for (std::size_t next = 0; next < values.size(); ++next) {
    if (next == kMostNodes) return std::nullopt;
    const Node& node = module[values[next]];
    if (is_index_arithmetic(node)) {
      append_new(values, node.operands);
    } else {
      leaves.push_back(values[next]);
    }
  }
  return leaves;
}

}  // namespace

void LoadKeeper::rewrite(Id id) {
  const Node& node = source[id];
  if (node.kind == Kind::Index) keep_guards_of(drop(node.operands, 1));
  if (node.kind == Kind::Update) keep_guards_of({node.operands.begin() + 1, node.operands.end() - 1});
  copy(id);
}

void LoadKeeper::rewrite_nodes(RegionId region) {
  Copier::rewrite_nodes(region);
  keep_guards_of_results(region);
}

void LoadKeeper::keep_guards_of_results(RegionId region) {
  const Id owner = source[region].owner;
  if (owner != Id::None && source[owner].kind == Kind::Accumulate && region == source[owner].regions[0])
    keep_guards_of(take(source[region].results, 1));
}

void LoadKeeper::keep_guards_of(const Ids& indices) {
  if (std::ranges::none_of(indices, [&](Id index) { return is_index_arithmetic(source[index]); })) return;
  const auto terms = leaves_of(source, indices);
  if (!terms) return;
  const Module& module = builder.module();
  const auto unfolded = leaves_of(module, lookup_all(*terms));
  const auto folded = leaves_of(module, lookup_all(indices));
  if (!unfolded || !folded) return;
  for (const Id leaf : *unfolded) {
    const Node& node = module[leaf];
    if (node.type != Type{} || contains(*folded, leaf)) continue;
    if (node.kind == Kind::Check) stay_behind(builder, leaf);
    if (node.kind == Kind::Param && node.home != module[FunctionId::Entry].body) builder.fence();
  }
}

Ids checks_in(const Module& module, const Ids& values) {
  Ids found;
  append_new(found, values);
  for (std::size_t next = 0; next < std::min(found.size(), kMostNodes); ++next) {
    const Node& node = module[found[next]];
    if (is_index_arithmetic(node) || (node.kind == Kind::Scalar && node.type.element == ScalarType::Bool))
      append_new(found, node.operands);
  }
  std::erase_if(found, [&](Id id) { return module[id].kind != Kind::Check; });
  return found;
}

/// The fence stands beside the check, so that it holds nothing back in the loops further in.
void stay_behind(Builder& builder, Id check) {
  if (!builder.in_scope(check)) return builder.fence();
  builder.build_in(builder[check].home, [&] { builder.check(builder.boolean(true), check, "", {}, Retention::Fence); });
}

void keep_index_checks(Builder& builder, const Ids& indices, const Module& module, RegionId body) {
  const Ids checks = checks_in(builder.module(), indices);
  builder.retain_checks(checks);
  // Such a fence says that what follows relies on there being an element.
  if (checks.empty() || !any_node(module, body, is_bare_fence)) return;
  for (const Id check : checks) stay_behind(builder, check);
}

}  // namespace weft::passes
