#include "passes/pipeline.hpp"

#include <fmt/format.h>

#include "ir/verifier.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

namespace {

/// A round fuses one level of a nest, so this bounds the depth of fusion and not its length.
constexpr int kMostRounds = 24;

class Pipeline {
 public:
  Pipeline(ir::Module module, const Settings& settings) : module_(std::move(module)), settings_(settings) {}

  ir::Module run() {
    verify("the front end");
    if (auto chosen = choose_target(module_, settings_.for_devices, settings_.group_limit))
      module_ = std::move(*chosen);
    if (auto sequenced = sequence_foreign_maps(module_)) module_ = std::move(*sequenced);
    if (auto settled = settle_borders(module_, settings_.keeps_borders)) module_ = std::move(*settled);
    apply("tail-calls", eliminate_tail_calls);
    for (int round = 0; round < kMostRounds && apply("inline", inline_calls);) ++round;
    clean_up();
    fuse();
    if (apply("unroll", unroll)) {
      clean_up();
      fuse();
    }
    if (apply("unflatten", unflatten)) clean_up();
    if (apply("test-ahead", test_indices_ahead)) clean_up();
    if (settings_.for_devices) {
      apply("flatten", [&](const ir::Module& module) { return flatten(module, settings_.always_flatten); });
      apply("sort-histograms", sort_histograms);
      clean_up();
    }
    apply("stage-entries", stage_entries);
    apply("slices", share_slices);
    if (is_enabled("delay")) delay_updates_and_calls(module_);
    verify("delay");
    reject_unknown_names();
    return std::move(module_);
  }

 private:
  void clean_up() {
    apply("simplify", [&](const ir::Module& module) { return simplify(module, settings_.math); });
    apply("ranges", analyse_ranges);
  }

  bool hoist(bool light_maps) {
    return apply("hoist", [&](const ir::Module& module) { return hoist_invariants(module, light_maps); });
  }

  void fuse() {
    const auto horizontally = [&](const ir::Module& module) {
      return fuse_horizontally(module, settings_.for_devices);
    };
    for (int round = 0; round < kMostRounds; ++round) {
      const bool changed = hoist(false) || apply("fuse-vertical", fuse_vertically) ||
                           apply("fuse-horizontal", horizontally) || apply("fuse-filters", fuse_filters) || hoist(true);
      if (!changed) return;
      clean_up();
    }
  }

  /// Returns whether the pass gave a new module.
  template <class Pass>
  bool apply(const std::string& name, const Pass& pass) {
    if (!is_enabled(name)) return false;
    std::optional<ir::Module> result = pass(module_);
    if (!result) return false;
    module_ = std::move(*result);
    verify(name);
    return true;
  }

  bool is_enabled(const std::string& name) const { return !contains(settings_.disabled, name); }

  void verify(const std::string& after) const {
    try {
      if (settings_.verify) ir::verify(module_);
    } catch (const InternalError& fault) {
      throw InternalError(fmt::format("after {}: {}", after, fault.what()));
    }
  }

  void reject_unknown_names() const {
    const std::vector<std::string> names{
        "tail-calls",      "inline",        "simplify", "ranges",    "hoist",      "fuse-vertical",
        "fuse-horizontal", "fuse-filters",  "unroll",   "unflatten", "test-ahead", "flatten",
        "sort-histograms", "stage-entries", "slices",   "delay",     "tiles"};
    for (const std::string& name : settings_.disabled) {
      if (contains(names, name)) continue;
      fail_at(nullptr, fmt::format("there is no pass '{}' to disable; there are {}", name, fmt::join(names, ", ")));
    }
  }

  ir::Module module_;
  const Settings& settings_;
};

}  // namespace

ir::Module optimise(ir::Module module, const Settings& settings) { return Pipeline(std::move(module), settings).run(); }

}  // namespace weft::passes
