// One rule: index(generate(f), i) becomes f(i). What takes thought is where that repeats no work.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/linear.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

using Sum = Linear<Id>;

constexpr int kDeepestIndex = 6;

/// Where a producer's body will run, in terms of the source module with the consumers around it already fused.
struct Site {
  RegionId region;
  std::vector<Sum> indices;

  bool operator==(const Site&) const = default;
};
using Sites = std::unordered_map<Id, Site>;

class Planner {
 public:
  explicit Planner(const Module& module) : module_(module) {}

  Sites run() {
    for (const FunctionId function : reachable_functions(module_)) survey(module_[function].body);
    // Consumers first, so that a producer with two of them sees when they end up in one loop.
    for (auto producer = producers_.rbegin(); producer != producers_.rend(); ++producer) {
      if (escaping_.contains(*producer) || module_[*producer].ragged || holds_fused_producer(*producer)) continue;
      std::optional<Site> site = common_site(*producer, false);
      if (!site && has_light_outer_levels(module_[*producer])) site = common_site(*producer, true);
      if (!site || crosses_update(*producer)) continue;
      // The body takes its size checks along, and what it reads must stay behind them.
      if (fenced_.contains(module_[*producer].regions[0])) fenced_.insert(site->region);
      sites_.emplace(*producer, std::move(*site));
    }
    return std::move(sites_);
  }

 private:
  void survey(RegionId region) {
    for (const Id id : module_[region].nodes) {
      const Node& node = module_[id];
      order_.emplace(id, order_.size());
      if (node.kind == Kind::Generate) producers_.push_back(id);
      if (node.kind == Kind::Update) updates_[node.operands[0]].push_back(id);
      if (node.retention == Retention::Fence) fenced_.insert(region);
      if (node.kind == Kind::Index) {
        readers_[producer_of(module_, node.operands[0])].push_back(id);
      } else {
        for (const Id operand : node.operands) escaping_.insert(producer_of(module_, operand));
      }
      for (const RegionId inner : node.regions) survey(inner);
    }
    for (const Id result : module_[region].results) escaping_.insert(producer_of(module_, result));
  }

  /// Such a producer waits a round, since the sites inside it are in terms of its own index.
  bool holds_fused_producer(Id producer) const {
    bool found = false;
    ir::for_each_node(module_, module_[producer].regions[0], [&](Id id) { found = found || sites_.contains(id); });
    return found;
  }

  const Site* site_of_body(RegionId region) const {
    const auto found = sites_.find(module_[region].owner);
    return found == sites_.end() ? nullptr : &found->second;
  }

  /// The region in which the nodes of `region` end up.
  RegionId final_region(RegionId region) const {
    const Site* site = site_of_body(region);
    return site != nullptr ? site->region : region;
  }

  RegionId parent_of(RegionId region) const { return final_region(module_[module_[region].owner].home); }

  Sum sum_of(Id id, int depth = 0) const {
    const Node& node = module_[id];
    if (node.kind == Kind::Constant) return {node.constant.as_int()};
    if (const Site* site = node.kind == Kind::Param ? site_of_body(node.home) : nullptr) return site->indices[0];
    if (node.kind != Kind::Scalar || depth == kDeepestIndex) return Sum::of(id);
    const auto operand = [&](int which) { return sum_of(node.operands[which], depth + 1); };
    const auto factor = module_.constant(node.operands.back());
    if (node.op == ScalarOp::Add || node.op == ScalarOp::Sub)
      return operand(0).plus(operand(1), node.op == ScalarOp::Add ? 1 : -1);
    return node.op == ScalarOp::Mul && factor ? operand(0).times(factor->as_int()) : Sum::of(id);
  }

  /// The one site that serves every reader: for the first index alone, or for all of them.
  std::optional<Site> common_site(Id producer, bool all_indices) {
    std::optional<Site> common;
    for (const Id reader : readers_[producer]) {
      const Ids indices = drop(module_[reader].operands, 1);
      Site site{final_region(module_[reader].home),
                mapped(all_indices ? indices : take(indices, 1), [&](Id index) { return sum_of(index); })};
      if (!all_indices) site.region = outermost_place(module_[producer], site, module_[indices[0]]);
      if (common ? site != *common : !runs_once_for_each_element(module_[producer], site)) return std::nullopt;
      common = std::move(site);
    }
    return common;
  }

  /// How far out from a reader the row that it reads can be computed.
  RegionId outermost_place(const Node& producer, const Site& site, const Node& as_read) const {
    const Sum& index = site.indices[0];
    if (index.terms.size() == 1 && index == Sum::of(index.terms.begin()->first)) {
      const Node& counter = module_[index.terms.begin()->first];
      const Node* loop = counter.kind == Kind::Param ? counted_loop(module_, counter.home) : nullptr;
      if (loop != nullptr && counter.position == 0 && loop->operands[0] == producer.operands[0] &&
          is_inside(counter.home, producer.home)) {
        return counter.home;
      }
    }
    // Any other index may be valid only because of a branch, a size check, or a counter that cancels in the sum.
    const RegionId limit = as_read.kind == Kind::Constant ? producer.home : final_region(as_read.home);
    RegionId region = site.region;
    while (region != producer.home && region != limit && !fenced_.contains(region) &&
           module_[module_[region].owner].kind != Kind::If && !changes_in(index, region)) {
      region = parent_of(region);
    }
    return region;
  }

  bool is_inside(RegionId region, RegionId outer) const {
    while (module_[region].owner != Id::None && (region = module_[module_[region].owner].home) != outer) continue;
    return region == outer;
  }

  bool changes_in(const Sum& index, RegionId region) const {
    return std::any_of(index.terms.begin(), index.terms.end(),
                       [&](const auto& term) { return final_region(module_[term.first].home) == region; });
  }

  /// Whether no two trips of the loop give the same index, all else being equal.
  bool tells_trips_apart(const Sum& index, RegionId loop) const {
    std::vector<std::pair<Id, std::int64_t>> changing;
    for (const auto& term : index.terms) {
      if (final_region(module_[term.first].home) == loop) changing.emplace_back(term);
    }
    if (changing.size() != 1) return false;
    const Node& term = module_[changing[0].first];
    const bool rotates = term.kind == Kind::Scalar && term.op == ScalarOp::FloorMod &&
                         term.operands[1] == counted_loop(module_, loop)->operands[0];
    return rotates ? tells_trips_apart(sum_of(term.operands[0]), loop) : changing[0].first == module_[loop].params[0];
  }

  /// Whether the index is start[s] + k, for an inner loop over k whose length also depends on s: segments.
  bool walks_segments(const Sum& index, RegionId inner, RegionId outer) const {
    const auto is_start = [&](const auto& term) {
      return module_[term.first].kind == Kind::Index && final_region(module_[term.first].home) == outer;
    };
    return changes_in(sum_of(counted_loop(module_, inner)->operands[0]), outer) &&
           std::any_of(index.terms.begin(), index.terms.end(), is_start);
  }

  bool runs_once_for_each_element(const Node& producer, const Site& site) const {
    std::vector<RegionId> used_by(site.indices.size(), RegionId::None);
    for (RegionId region = site.region; region != producer.home; region = parent_of(region)) {
      const Node& form = module_[module_[region].owner];
      if (form.kind == Kind::If) continue;
      if (counted_loop(module_, region) == nullptr || (is_sequential(form) && !is_light(module_, producer.regions[0])))
        return false;
      std::size_t axis = 0;
      while (axis < used_by.size() &&
             !(used_by[axis] == RegionId::None ? tells_trips_apart(site.indices[axis], region)
                                               : walks_segments(site.indices[axis], used_by[axis], region))) {
        ++axis;
      }
      if (axis == used_by.size()) return false;
      used_by[axis] = region;
    }
    return true;
  }

  /// Whether a producer would lose its threads or its vectors in this consumer.
  bool is_sequential(const Node& form) const {
    if (form.kind != Kind::Accumulate) return form.kind == Kind::For;
    return !form.unique && (form.regions.size() == 1 || module_[form.results[0]].type.rank > 1);
  }

  /// Whether nearly all the work is done for single elements, so that they may be computed in any order.
  bool has_light_outer_levels(const Node& producer) const {
    const Region& body = module_[producer.regions[0]];
    if (body.nodes.empty()) return false;
    const Node& rows = module_[body.nodes.back()];
    if (rows.kind != Kind::Generate || rows.ragged || rows.results != body.results) return false;
    int weight = 0;
    for (const Id id : take(body.nodes, body.nodes.size() - 1)) {
      weight += module_[id].has_results() || module_[id].type.is_array() ? kLightBody + 1 : weight_of(module_[id]);
    }
    const auto is_vector = [&](Id id) { return module_[id].type.rank == 1; };
    return weight <= kLightBody &&
           (std::all_of(rows.results.begin(), rows.results.end(), is_vector) || has_light_outer_levels(rows));
  }

  /// Reading an array after an update of it would force the update to copy it.
  bool crosses_update(Id producer) {
    if (updates_.empty()) return false;
    std::size_t last_read = 0;
    for (const Id reader : readers_[producer]) last_read = std::max(last_read, final_order(reader));
    for (const Id input : inputs_of(module_, module_[producer])) {
      for (const Id update : updates_[input]) {
        if (order_.at(update) > order_.at(producer) && order_.at(update) < last_read) return true;
      }
    }
    last_reads_[producer] = last_read;
    return false;
  }

  std::size_t final_order(Id reader) const {
    const auto moved = last_reads_.find(module_[module_[reader].home].owner);
    return moved == last_reads_.end() ? order_.at(reader) : moved->second;
  }

  const Module& module_;
  Ids producers_;
  std::unordered_map<Id, Ids> readers_;
  std::unordered_map<Id, Ids> updates_;
  std::unordered_map<Id, std::size_t> order_;
  std::unordered_map<Id, std::size_t> last_reads_;
  std::unordered_set<Id> escaping_;
  std::unordered_set<RegionId> fenced_;
  Sites sites_;
};

class Fuser : public LoadKeeper {
 public:
  Fuser(const Module& module, Builder& builder, const Sites& sites) : LoadKeeper(module, builder), sites_(sites) {}

 private:
  void rewrite_nodes(RegionId region) override {
    built_in_[region] = builder.current_region();
    LoadKeeper::rewrite_nodes(region);
  }

  void rewrite(Id id) override {
    if (sites_.contains(id)) return;
    const Node& node = source[id];
    const Id producer = node.kind == Kind::Index ? producer_of(source, node.operands[0]) : Id::None;
    const auto site = sites_.find(producer);
    if (site == sites_.end()) return LoadKeeper::rewrite(id);
    keep_index_checks(builder, lookup_all(drop(node.operands, 1)), source, source[producer].regions[0]);
    if (!rows_.contains(producer)) {
      builder.build_in(built_in_.at(site->second.region), [&] {
        keep_guards_of({node.operands[1]});
        Ids rows = expand(source[producer].regions[0], {build_index(site->second, node.operands[1])});
        rows_.emplace(producer, std::move(rows));
      });
    }
    keep_guards_of(drop(node.operands, 2));
    const Id row = rows_.at(producer)[source[node.operands[0]].position];
    bind(id, builder.index(row, lookup_all(drop(node.operands, 2))));
  }

  /// The reader's own index, unless that was worked out further in from terms that cancel.
  Id build_index(const Site& site, Id as_read) {
    if (builder.in_scope(lookup(as_read))) return lookup(as_read);
    Id index = builder.i64(site.indices[0].constant);
    for (const auto& [term, coefficient] : site.indices[0].terms) {
      index = builder.scalar(ScalarOp::Add,
                             {index, builder.scalar(ScalarOp::Mul, {lookup(term), builder.i64(coefficient)})});
    }
    return index;
  }

  const Sites& sites_;
  std::unordered_map<RegionId, RegionId> built_in_;
  std::unordered_map<Id, Ids> rows_;
};

}  // namespace

std::optional<Module> fuse_vertically(const Module& module) {
  const Sites sites = Planner(module).run();
  if (sites.empty()) return std::nullopt;
  return rebuild<Fuser>(module, sites);
}

}  // namespace weft::passes
