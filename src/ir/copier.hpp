#pragma once

#include <unordered_map>

#include "ir/builder.hpp"

namespace weft::ir {

/// Builds nodes again through a Builder, which folds, shares and moves them anew. A pass overrides `rewrite`.
///
/// The source may be the builder's own module; values from outside what is copied then stand for themselves.
class Copier {
 public:
  Copier(const Module& source, Builder& builder) : source(source), builder(builder) {}
  virtual ~Copier() = default;

  /// Copies the whole source into the empty builder, and finishes it.
  Module copy_module();
  /// Copies a region's nodes to where the builder stands, with `arguments` for its parameters. Returns its results.
  Ids expand(RegionId region, const Ids& arguments);

 protected:
  /// Builds what stands for one node, and binds its values.
  virtual void rewrite(Id id) { copy(id); }
  /// Calls `visit` on the region's nodes.
  virtual void rewrite_nodes(RegionId region);
  /// What stands for a value of the source.
  virtual Id lookup(Id id);
  /// Builds the body of a function.
  virtual Ids rewrite_function(FunctionId function, const Ids& params) { return expand(source[function].body, params); }

  /// `rewrite`, at the node's source position.
  void visit(Id id);
  /// Builds the node as it is, with its regions rewritten.
  void copy(Id id);
  /// Copies one of a form's regions.
  RegionId copy_region(const Node& form, RegionId region);
  bool is_bound(Id id) const { return values_.contains(id); }
  Ids lookup_all(const Ids& ids);
  void bind(Id id, Id value) { values_[id] = value; }
  void bind(const Ids& ids, const Ids& values);
  /// What stands for a function of the source. Its body is built after the entry point's.
  FunctionId lookup_function(FunctionId function);
  std::vector<Type> source_types(const Ids& ids) const;

  const Module& source;
  Builder& builder;

 private:
  bool copies_in_place() const { return &source == &builder.module(); }

  std::unordered_map<Id, Id> values_;
  std::unordered_map<FunctionId, FunctionId> functions_;
  std::vector<FunctionId> undefined_;
};

/// Runs a pass that is a Copier, constructed from (module, builder, arguments...).
template <class Pass, class... Arguments>
Module rebuild(const Module& module, Arguments&&... arguments) {
  Builder builder;
  return Pass(module, builder, std::forward<Arguments>(arguments)...).copy_module();
}

}  // namespace weft::ir
