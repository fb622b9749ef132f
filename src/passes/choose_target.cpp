#include "ir/copier.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"

namespace weft::passes {

using namespace ir;

namespace {

class TargetChooser : public Copier {
 public:
  TargetChooser(const Module& module, Builder& builder, bool on_device, int group_limit)
      : Copier(module, builder), on_device_(on_device), group_limit_(group_limit) {}

 private:
  void rewrite(Id id) override {
    if (source[id].kind == Kind::GroupLimit) return bind(id, builder.i64(group_limit_));
    if (source[id].kind != Kind::OnDevice) return copy(id);
    bind(id, builder.boolean(on_device_));
  }

  bool on_device_;
  int group_limit_;
};

}  // namespace

std::optional<Module> choose_target(const Module& module, bool on_device, int group_limit) {
  const auto asks = [](const Node& node) { return node.kind == Kind::OnDevice || node.kind == Kind::GroupLimit; };
  if (!any_node(module, asks)) return std::nullopt;
  return rebuild<TargetChooser>(module, on_device, group_limit);
}

}  // namespace weft::passes
