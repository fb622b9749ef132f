#include "brevity.hpp"

#include <algorithm>

namespace weft::python {
namespace {

using ir::Kind;

constexpr std::int64_t kLongestAxis = 128;
constexpr int kDeepestNest = 3;

bool is_short(const ir::Module& module, ir::Id extent) {
  const std::optional<Scalar> constant = module.constant(extent);
  return constant ? constant->as_int() <= kLongestAxis : module[extent].kind == Kind::Size;
}

bool is_shallow(const ir::Module& module, ir::RegionId region, int depth) {
  return std::ranges::all_of(module[region].nodes, [&](ir::Id id) {
    const ir::Node& node = module[id];
    const auto holds_inside = [&](int inner_depth) {
      return std::ranges::all_of(node.regions,
                                 [&](ir::RegionId each) { return is_shallow(module, each, inner_depth); });
    };
    if (node.kind == Kind::If) return holds_inside(depth);
    // These two give axes of any length.
    if (node.kind == Kind::View || node.kind == Kind::Expand) return false;
    if (!node.is_parallel()) return !node.has_results();
    return depth < kDeepestNest && is_short(module, node.operands[0]) && holds_inside(depth + 1);
  });
}

}  // namespace

bool has_only_shallow_forms(const ir::Module& module) { return is_shallow(module, module.functions.front().body, 0); }

bool are_small(std::span<const runtime::Datum> arguments) {
  for (const runtime::Datum& argument : arguments) {
    for (const std::int64_t size : argument.shape()) {
      if (size > kLongestAxis) return false;
    }
  }
  return true;
}

}  // namespace weft::python
