#include <algorithm>

#include "ir/copier.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "passes/shapes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

bool reads_own_destination(const Module& module, const Node& node) {
  return node.kind == Kind::Accumulate &&
         std::any_of(node.operands.begin() + 1, node.operands.end(), [&](Id destination) {
           // The caller's array is copied in any case.
           return !contains(module.entry().params, destination) &&
                  contains(free_values(module, node.regions[0]), destination);
         });
}

class EntryStager : public Copier {
 public:
  using Copier::Copier;

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (!reads_own_destination(source, node)) return copy(id);
    const Ids operands = lookup_all(node.operands);
    const Ids entries = builder.generate(operands[0], [&](Id i) { return expand(node.regions[0], {i}); });
    std::vector<RegionId> regions{builder.region(Builder::Flow::Loop, {Type{}}, [&](const Ids& i) {
      return mapped(entries, [&](Id array) { return row_of(builder, array, i[0]); });
    })};
    if (node.regions.size() > 1) regions.push_back(copy_region(node, node.regions[1]));
    bind(node.results, builder.add_form(node, operands, std::move(regions)));
  }
};

}  // namespace

std::optional<Module> stage_entries(const Module& module) {
  if (!any_node(module, [&](const Node& node) { return reads_own_destination(module, node); })) return std::nullopt;
  return rebuild<EntryStager>(module);
}

}  // namespace weft::passes
