#include <fmt/core.h>

#include "ir/copier.hpp"
#include "ir/held_call.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// A held call in the region that names a device, or null. All of them must name the same.
const Node* hold_in(const Module& module, RegionId region, const Node* found) {
  ir::for_each_node(module, region, [&](Id id) {
    const Node& call = module[id];
    if (!is_held_call(call)) return;
    if (found != nullptr && call.text != "auto" && call.text != found->text) {
      fail_at(call.site, fmt::format("one parallel operation runs on one device, but this one holds parts to both {} "
                                     "and {}; put each 'on' around an operation of its own",
                                     found->text, call.text));
    }
    found = hold_in(module, module[call.callee].body, call.text == "auto" ? found : &call);
  });
  return found;
}

class BorderSettler : public Copier {
 public:
  BorderSettler(const Module& module, Builder& builder, bool keeps_borders)
      : Copier(module, builder), keeps_borders_(keeps_borders) {}

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (is_held_call(node) && !keeps_borders_)
      return bind(node.results, expand(source[node.callee].body, lookup_all(node.operands)));
    if (!keeps_borders_ || !(node.is_parallel() || node.kind == Kind::Groups)) return copy(id);

    const Node* hold = nullptr;
    for (const RegionId region : node.regions) hold = hold_in(source, region, hold);
    const auto copy_form = [&] {
      keeps_borders_ = false;
      copy(id);
      keeps_borders_ = true;
      return lookup_all(node.results);
    };
    bind(node.results, hold == nullptr ? copy_form() : held_call(builder, hold->text, copy_form));
  }

  bool keeps_borders_;
};

}  // namespace

std::optional<Module> settle_borders(const Module& module, bool keeps_borders) {
  if (!any_node(module, is_held_call)) return std::nullopt;
  return rebuild<BorderSettler>(module, keeps_borders);
}

}  // namespace weft::passes
