#pragma once

#include <map>

#include "ir/copier.hpp"

namespace weft::cluster {

/// The source's functions as they run on whole arrays, without communication.
class LocalFunctions {
 public:
  LocalFunctions(const ir::Module& source, ir::Builder& builder);

  /// `speaks` is as for LocalCopier.
  ir::Ids call(const ir::Node& call, ir::Ids arguments, ir::Id speaks);
  /// Builds the bodies of those that have been called.
  void define();

  const ir::Module& source;
  ir::Builder& builder;

 private:
  bool traces_ = false;  ///< Only then does a function take `speaks`.
  std::map<ir::FunctionId, ir::FunctionId> copies_;
  std::vector<ir::FunctionId> undefined_;
};

/// Copies code that a process runs by itself.
class LocalCopier : public ir::Copier {
 public:
  /// What stands for a value from outside the code.
  using Outside = std::function<ir::Id(ir::Id)>;

  /// A trace prints only if `speaks` holds, so that work which all processes repeat is heard once.
  LocalCopier(LocalFunctions& functions, Outside outside, ir::Id speaks)
      : Copier(functions.source, functions.builder),
        functions_(functions),
        outside_(std::move(outside)),
        speaks_(speaks) {}

  /// Copies one node, and gives its values.
  ir::Ids values_of(ir::Id node);
  using Copier::copy_region;

 protected:
  void rewrite(ir::Id id) override;
  ir::Id lookup(ir::Id id) override;

 private:
  LocalFunctions& functions_;
  Outside outside_;
  ir::Id speaks_;
};

}  // namespace weft::cluster
