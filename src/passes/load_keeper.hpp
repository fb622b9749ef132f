#pragma once

#include "ir/copier.hpp"

namespace weft::passes {

/// The base of a pass that puts other values into indices. A load may have lost its check by a proof about a loop's
/// counter. If the counter now folds away, as in `h + (k - h)`, the load must not leave that loop, which may have no
/// trips.
class LoadKeeper : public ir::Copier {
 public:
  using Copier::Copier;

 protected:
  void rewrite(ir::Id id) override;
  /// To be called before an Index of the source is built.
  void keep_in_its_loops(const ir::Node& load);
};

}  // namespace weft::passes
