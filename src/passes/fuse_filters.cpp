// A light map or reduction of what a filter keeps runs inside the filter, on the elements that pass.

#include <algorithm>
#include <unordered_map>

#include "ir/copier.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// Lanes that do not pass are idle, so a consumer that is not light is better off after the filter.
bool consumes(const Module& module, const Node& form, const Node& filter) {
  const bool only_totals = form.kind == Kind::Reduce && form.accumulators == static_cast<int>(form.results.size());
  if ((form.kind != Kind::Generate && !only_totals) || form.operands[0] != filter.results[0]) return false;
  // Only the body can do without the filter's results.
  Ids outside_body = drop(form.operands, 1);
  if (only_totals) append(outside_body, free_values(module, form.regions[1]));
  if (std::ranges::any_of(outside_body, [&](Id id) { return contains(filter.results, id); })) return false;
  const Region& body = module[form.regions[0]];
  const auto is_special = [&](Id id) {
    return id == body.params[0] || contains(filter.results, id) || module[id].type.is_array();
  };
  const auto needs_position = [&](const Node& node) {
    if (node.has_results()) return true;
    if (node.kind != Kind::Index) return std::any_of(node.operands.begin(), node.operands.end(), is_special);
    if (contains(filter.results, node.operands[0])) return node.operands[1] != body.params[0];
    return std::any_of(node.operands.begin() + 1, node.operands.end(), is_special);
  };
  return !any_node(module, form.regions[0], needs_position) &&
         std::none_of(body.results.begin(), body.results.end(), is_special) && is_light(module, form.regions[0]);
}

/// The one node that uses a filter's results, if it can take the filter's place.
Id consumer_of(const Module& module, Id id) {
  const Node& filter = module[id];
  const Region& region = module[filter.home];
  const auto is_result = [&](Id value) { return contains(filter.results, value); };
  if (filter.groups.size() != 1 || std::any_of(region.results.begin(), region.results.end(), is_result))
    return Id::None;
  Id consumer = Id::None;
  for (auto later = std::find(region.nodes.begin(), region.nodes.end(), id) + 1; later != region.nodes.end(); ++later) {
    const Ids inputs = inputs_of(module, module[*later]);
    if (std::none_of(inputs.begin(), inputs.end(), is_result)) continue;
    if (consumer != Id::None || !consumes(module, module[*later], filter)) return Id::None;
    consumer = *later;
  }
  return consumer;
}

class FilterFuser : public Copier {
 public:
  FilterFuser(const Module& module, Builder& builder, const std::unordered_map<Id, Id>& partners)
      : Copier(module, builder), partners_(partners) {}

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (node.kind == Kind::Index && elements_.contains(node.operands[0]))
      return bind(id, elements_.at(node.operands[0]));
    if (!partners_.contains(id)) return copy(id);
    if (node.kind != Kind::Compact) fuse(source[partners_.at(id)], node);
  }

  void fuse(const Node& filter, const Node& consumer) {
    const bool reduces = consumer.kind == Kind::Reduce;
    const Ids neutrals = lookup_all(drop(consumer.operands, 1));
    const RegionId body = builder.region(Builder::Flow::Loop, {Type{}}, [&](const Ids& index) {
      const Ids entry = expand(filter.regions[0], index);
      for (std::size_t k = 1; k < entry.size(); ++k) elements_[filter.results[k]] = entry[k];
      const auto unused = [&](Id result) { return placeholder(builder, {source[result].type.element}); };
      const Ids values = builder.if_else(
          entry[0], [&] { return expand(consumer.regions[0], index); },
          [&] { return reduces ? neutrals : mapped(consumer.results, unused); });
      return reduces ? values : joined({entry[0]}, values);
    });
    const Ids operands = joined({lookup(filter.operands[0])}, neutrals);
    if (reduces)
      return bind(consumer.results,
                  builder.add_form(consumer, operands, {body, copy_region(consumer, consumer.regions[1])}));
    const Attributes fused{.kind = Kind::Compact, .groups = {static_cast<int>(consumer.results.size())}};
    bind(consumer.results, drop(builder.add_form(fused, operands, {body}), 1));
  }

  const std::unordered_map<Id, Id>& partners_;
  std::unordered_map<Id, Id> elements_;
};

}  // namespace

std::optional<Module> fuse_filters(const Module& module) {
  std::unordered_map<Id, Id> partners;
  for_each_node(module, [&](Id id) {
    const Id consumer = module[id].kind == Kind::Compact ? consumer_of(module, id) : Id::None;
    if (consumer != Id::None) partners.insert({{id, consumer}, {consumer, id}});
  });
  if (partners.empty()) return std::nullopt;
  return rebuild<FilterFuser>(module, partners);
}

}  // namespace weft::passes
