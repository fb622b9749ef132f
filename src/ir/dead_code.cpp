#include "ir/dead_code.hpp"

#include <algorithm>
#include <unordered_map>

#include "ir/walk.hpp"

namespace weft::ir {

namespace {

constexpr int kAlways = -1;

/// One of a form's lists, with the strand that each entry belongs to. A strand is the set of operands, parameters and
/// results that carry one output or accumulator, and that live or die together.
struct Tagged {
  Ids* list;
  std::vector<int> strands;
};

struct Form {
  std::vector<Tagged> defined;  ///< Results and parameters.
  std::vector<Tagged> used;     ///< Operands and the results of regions.
  std::vector<Ids> needs;       ///< By strand.
  std::vector<bool> live;       ///< By strand.
};

/// The first `fixed` entries always stay; the others take the strands from `first` on, starting over after `period`.
Tagged tag(Ids& list, int fixed, int first = 0, int period = 0) {
  Tagged tagged{&list, {}};
  for (int k = 0; k < static_cast<int>(list.size()); ++k) {
    tagged.strands.push_back(k < fixed ? kAlways : first + (period > 0 ? (k - fixed) % period : k - fixed));
  }
  return tagged;
}

Tagged tag_none(Ids& list) { return tag(list, static_cast<int>(list.size())); }

class DeadCode {
 public:
  explicit DeadCode(Module& module)
      : module_(module),
        live_(module.nodes.size()),
        observable_(module.nodes.size()),
        noisy_(module.functions.size()) {}

  void run() {
    const std::vector<FunctionId> functions = reachable_functions(module_);
    for (bool changed = true; changed;) {
      changed = false;
      for (const FunctionId function : functions) {
        const bool noisy = find_observable(module_[function].body);
        changed = changed || (noisy && !noisy_[slot(function)]);
        noisy_[slot(function)] = noisy;
      }
    }
    for (const FunctionId function : functions) {
      retain(module_[function].body);
      need(module_[module_[function].body].results);
    }
    while (!pending_.empty()) {
      const Id id = pending_.back();
      pending_.pop_back();
      propagate(id);
    }
    for (const FunctionId function : functions) sweep(module_[function].body);
  }

 private:
  /// Marks what must run for its assertions and traces alone, and says whether the region has any such node.
  bool find_observable(RegionId region) {
    bool found = false;
    for (const Id id : module_[region].nodes) {
      const Node& node = module_[id];
      bool observable = node.retention == Retention::Always || (node.kind == Kind::Call && noisy_[slot(node.callee)]);
      for (const RegionId inner : node.regions)
        observable = (find_observable(inner) && !node.is_parallel()) || observable;
      observable_[slot(id)] = observable;
      found = found || observable;
    }
    return found;
  }

  void need(Id id) {
    if (!live_[slot(id)]) pending_.push_back(id);
    live_[slot(id)] = true;
  }

  void need(const Ids& ids) {
    for (const Id id : ids) need(id);
  }

  void retain(RegionId region) {
    for (const Id id : module_[region].nodes) {
      const Node& node = module_[id];
      if (observable_[slot(id)] || node.retention != Retention::IfUsed || checks_sizes(node)) need(id);
    }
  }

  /// A branch or counted loop may hand on an array or a size that is also known outside, and then nothing names its
  /// results although they are used. Only a comparison of sizes that needs none of its work counts.
  bool checks_sizes(const Node& form) const {
    if (form.kind != Kind::If && form.kind != Kind::For) return false;
    const auto counts = [&](Id id) {
      const Node& node = module_[id];
      if (node.kind == Kind::If) return form.kind == Kind::If && checks_sizes(node);
      const auto is_outer = [&](Id operand) { return module_[operand].home != node.home; };
      if (node.kind != Kind::Check || node.retention != Retention::Fence || is_bare_fence(node)) return false;
      const Node& test = module_[node.operands[0]];
      if (test.kind == Kind::Constant) return true;
      return test.kind == Kind::Scalar && test.op == ScalarOp::Eq && std::ranges::all_of(test.operands, is_outer);
    };
    return std::ranges::any_of(form.regions,
                               [&](RegionId region) { return std::ranges::any_of(module_[region].nodes, counts); });
  }

  void propagate(Id id) {
    const Node& node = module_[id];
    if (node.has_results()) {
      form_of(id);
    } else if (node.kind == Kind::Result || node.kind == Kind::Param) {
      const Id owner = node.kind == Kind::Result ? node.operands[0] : module_[node.home].owner;
      if (owner == Id::None) return;
      Form& form = form_of(owner);
      const int strand = strands_.at(id);
      if (strand == kAlways || form.live[strand]) return;
      form.live[strand] = true;
      need(form.needs[strand]);
    } else {
      need(node.operands);
    }
  }

  /// Makes a form live, with what it needs whichever of its strands are.
  Form& form_of(Id id) {
    const auto [entry, is_new] = forms_.try_emplace(id);
    Form& form = entry->second;
    if (!is_new) return form;
    live_[slot(id)] = true;
    Node& node = module_.nodes[slot(id)];
    describe(node, form);
    form.needs.resize(node.results.size() + node.accumulators);
    form.live.resize(form.needs.size());
    for (const auto& [list, strands] : form.defined) {
      for (std::size_t k = 0; k < strands.size(); ++k) strands_.emplace((*list)[k], strands[k]);
    }
    for (const auto& [list, strands] : form.used) {
      for (std::size_t k = 0; k < strands.size(); ++k) {
        if (strands[k] == kAlways) need((*list)[k]);
        if (strands[k] != kAlways) form.needs[strands[k]].push_back((*list)[k]);
      }
    }
    for (const RegionId region : node.regions) retain(region);
    return form;
  }

  void describe(Node& node, Form& form) {
    const auto region = [&](int which) -> Region& { return module_.regions[slot(node.regions[which])]; };
    const int accumulators = node.accumulators;
    switch (node.kind) {
      case Kind::Generate:
      case Kind::Reduce: {
        form.defined = {tag(node.results, 0), tag_none(region(0).params)};
        form.used = {tag(node.operands, 1), tag(region(0).results, 0)};
        std::vector<int>& operands = form.used[0].strands;
        operands.resize(1 + accumulators);
        for (const Id result : node.results) {
          operands.insert(operands.end(), std::max(module_[result].type.rank - 1, 0), module_[result].position);
        }
        break;
      }
      case Kind::Scan:
        form.defined = {tag(node.results, 0, accumulators), tag_none(region(0).params), tag(region(2).params, 1)};
        form.used = {tag(node.operands, 1), tag(region(0).results, 0), tag(region(2).results, 0, accumulators)};
        break;
      case Kind::Compact:
        form.defined = {tag(node.results, 0), tag_none(region(0).params)};
        for (const Id result : node.results) {
          if (!module_[result].type.is_array()) form.defined[0].strands[module_[result].position] = kAlways;
        }
        form.used = {tag_none(node.operands), {&region(0).results, form.defined[0].strands}};
        break;
      case Kind::If:
        form.defined = {tag(node.results, 0)};
        form.used = {tag_none(node.operands), tag(region(0).results, 0), tag(region(1).results, 0)};
        break;
      case Kind::For:
        form.defined = {tag(node.results, 0), tag(region(0).params, 1)};
        form.used = {tag(node.operands, 1), tag(region(0).results, 0)};
        break;
      case Kind::While:
        form.defined = {tag(node.results, 0), tag(region(0).params, 0), tag(region(1).params, 0)};
        form.used = {tag(node.operands, 0), tag_none(region(0).results), tag(region(1).results, 0)};
        break;
      case Kind::Load:
      case Kind::Atomic:
        form.defined = {tag(node.results, 1)};
        form.used = {tag_none(node.operands)};
        break;
      default:
        form.defined = {tag_none(node.results)};
        form.used = {tag_none(node.operands)};
        for (int which = 0; which < static_cast<int>(node.regions.size()); ++which) {
          form.defined.push_back(tag_none(region(which).params));
          form.used.push_back(tag_none(region(which).results));
        }
    }
    if (node.kind == Kind::Reduce || node.kind == Kind::Scan) {
      form.defined.push_back(tag(region(1).params, 0, 0, accumulators));
      form.used.push_back(tag(region(1).results, 0));
    }
  }

  void sweep(RegionId region) {
    Ids& nodes = module_.regions[slot(region)].nodes;
    std::erase_if(nodes, [&](Id id) { return !live_[slot(id)]; });
    for (const Id id : nodes) {
      Node& node = module_.nodes[slot(id)];
      if (node.has_results()) drop_dead_strands(node, forms_.at(id));
      for (const RegionId inner : node.regions) sweep(inner);
    }
  }

  void drop_dead_strands(Node& node, const Form& form) {
    const auto filter = [&](const Tagged& tagged) {
      Ids kept;
      for (std::size_t k = 0; k < tagged.strands.size(); ++k) {
        if (tagged.strands[k] == kAlways || form.live[tagged.strands[k]]) kept.push_back((*tagged.list)[k]);
      }
      *tagged.list = std::move(kept);
    };
    for (const Tagged& tagged : form.used) filter(tagged);
    for (const Tagged& tagged : form.defined) {
      filter(tagged);
      int position = 0;
      for (const Id id : *tagged.list) module_.nodes[slot(id)].position = position++;
    }
    node.accumulators = static_cast<int>(std::count(form.live.begin(), form.live.begin() + node.accumulators, true));
    if (node.kind == Kind::Reduce && node.accumulators == 0) {
      node.kind = Kind::Generate;
      node.commutative = false;
      node.regions.pop_back();
    }
    if (node.is_effect()) node.types.resize(node.results.size() - 1);
    if (node.kind != Kind::Compact) return;
    node.groups.clear();
    for (const Id result : node.results)
      module_[result].type.is_array() ? ++node.groups.back() : node.groups.emplace_back();
  }

  Module& module_;
  std::vector<bool> live_;
  std::vector<bool> observable_;
  std::vector<bool> noisy_;  ///< By function: whether calling it is observable.
  Ids pending_;
  std::unordered_map<Id, Form> forms_;
  std::unordered_map<Id, int> strands_;
};

}  // namespace

void remove_dead_code(Module& module) {
  DeadCode(module).run();
  module.forget_free_values();
}

}  // namespace weft::ir
