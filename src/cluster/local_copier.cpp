#include "cluster/local_copier.hpp"

#include "passes/measures.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

LocalFunctions::LocalFunctions(const Module& source, Builder& builder) : source(source), builder(builder) {
  passes::for_each_node(source, [&](Id id) { traces_ = traces_ || source[id].kind == Kind::Trace; });
}

Ids LocalFunctions::call(const Node& call, Ids arguments, Id speaks) {
  const auto [entry, is_new] = copies_.try_emplace(call.callee);
  if (is_new) {
    entry->second = builder.declare_function(source[call.callee].name, source[call.callee].result_types);
    undefined_.push_back(call.callee);
  }
  if (traces_) arguments.push_back(speaks);
  Attributes attributes = call;
  attributes.callee = entry->second;
  return builder.add_form(attributes, std::move(arguments), {});
}

void LocalFunctions::define() {
  while (!undefined_.empty()) {
    const FunctionId function = undefined_.back();
    undefined_.pop_back();
    const RegionId body = source[function].body;
    std::vector<Type> types = mapped(source[body].params, [&](Id id) { return source[id].type; });
    if (traces_) types.push_back({ScalarType::Bool});
    builder.define_function(copies_.at(function), types, [&](const Ids& params) {
      return LocalCopier(*this, {}, traces_ ? params.back() : builder.boolean(false))
          .expand(body, take(params, source[body].params.size()));
    });
  }
}

Ids LocalCopier::values_of(Id node) {
  visit(node);
  return lookup_all(ir::values_of(source, node));
}

void LocalCopier::rewrite(Id id) {
  const Node& node = source[id];
  if (node.kind == Kind::Call) return bind(node.results, functions_.call(node, lookup_all(node.operands), speaks_));
  if (node.kind != Kind::Trace || speaks_ == builder.boolean(true)) return copy(id);
  const auto print = [&] {
    copy(id);
    return Ids{};
  };
  if (speaks_ != builder.boolean(false)) builder.if_else(speaks_, print, [] { return Ids{}; });
  bind(id, builder.boolean(true));
}

Id LocalCopier::lookup(Id id) {
  return source[id].kind == Kind::Constant || is_bound(id) ? Copier::lookup(id) : outside_(id);
}

}  // namespace weft::cluster
