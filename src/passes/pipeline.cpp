#include "passes/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "ir/verifier.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

namespace {

/// A round fuses one level of a nest, so this bounds the depth of fusion and not its length.
constexpr int kMostRounds = 24;

struct Pass {
  std::string name;
  std::function<std::optional<ir::Module>(const ir::Module&)> run;
  bool is_wanted = true;
};

class Pipeline {
 public:
  Pipeline(ir::Module module, const Settings& settings) : module_(std::move(module)), settings_(settings) {}

  ir::Module run() {
    verify("the front end");
    if (auto chosen = choose_target(module_, settings_.for_devices, settings_.group_limit))
      module_ = std::move(*chosen);
    if (auto sequenced = sequence_foreign_maps(module_)) module_ = std::move(*sequenced);
    if (auto settled = settle_borders(module_, settings_.keeps_borders)) module_ = std::move(*settled);
    apply({"tail-calls", eliminate_tail_calls});
    for (int round = 0; round < kMostRounds && apply({"inline", inline_calls});) ++round;
    clean_up();
    fuse();
    if (apply({"unroll", unroll})) {
      clean_up();
      fuse();
    }
    if (apply({"small-sorts", unroll_small_sorts})) {
      clean_up();
      fuse();
    }
    if (apply({"unpack", unpack})) clean_up();
    if (apply({"unflatten", unflatten})) clean_up();
    if (apply({"test-ahead", test_indices_ahead})) clean_up();
    apply({"flatten", [&](const ir::Module& module) { return flatten(module, settings_.always_flatten); },
           settings_.for_devices});
    apply({"sort-histograms", sort_histograms, settings_.for_devices});
    if (settings_.for_devices) clean_up();
    apply({"stage-entries", stage_entries});
    apply({"slices", share_slices});
    if (is_enabled("delay")) delay_updates_and_calls(module_);
    verify("delay");
    declare("tiles");  // The GPU back end obeys this one.
    reject_unknown_names();
    return std::move(module_);
  }

 private:
  void clean_up() {
    apply({"simplify", [&](const ir::Module& module) { return simplify(module, settings_.math); }});
    apply({"ranges", analyse_ranges});
  }

  /// Each round applies the first of these that finds something to do.
  void fuse() {
    const auto hoist = [](bool light_maps) {
      return Pass{"hoist", [=](const ir::Module& module) { return hoist_invariants(module, light_maps); }};
    };
    const Pass passes[] = {
        hoist(false),
        {"fuse-vertical", fuse_vertically},
        {"fuse-horizontal", [&](const ir::Module& module) { return fuse_horizontally(module, settings_.for_devices); }},
        {"fuse-filters", fuse_filters},
        hoist(true),
    };
    for (const Pass& pass : passes) declare(pass.name);
    const auto changes = [&](const Pass& pass) { return apply(pass); };
    for (int round = 0; round < kMostRounds && std::ranges::any_of(passes, changes); ++round) clean_up();
  }

  /// Returns whether the pass gave a new module.
  bool apply(const Pass& pass) {
    if (!is_enabled(pass.name) || !pass.is_wanted) return false;
    std::optional<ir::Module> result = pass.run(module_);
    if (!result) return false;
    module_ = std::move(*result);
    verify(pass.name);
    return true;
  }

  void declare(const std::string& name) {
    if (!contains(names_, name)) names_.push_back(name);
  }

  bool is_enabled(const std::string& name) {
    declare(name);
    return !contains(settings_.disabled, name);
  }

  void verify(const std::string& after) const {
    try {
      if (settings_.verify) ir::verify(module_);
    } catch (const InternalError& fault) {
      throw InternalError(fmt::format("after {}: {}", after, fault.what()));
    }
  }

  void reject_unknown_names() const {
    for (const std::string& name : settings_.disabled) {
      if (contains(names_, name)) continue;
      fail_at(nullptr, fmt::format("there is no pass '{}' to disable; there are {}", name, fmt::join(names_, ", ")));
    }
  }

  ir::Module module_;
  const Settings& settings_;
  std::vector<std::string> names_;  ///< Those that may be disabled. Every run meets them all.
};

}  // namespace

ir::Module optimise(ir::Module module, const Settings& settings) { return Pipeline(std::move(module), settings).run(); }

}  // namespace weft::passes
