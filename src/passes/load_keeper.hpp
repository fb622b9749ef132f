#pragma once

#include "ir/copier.hpp"

namespace weft::passes {

/// The base of a pass that puts other values into indices. A load or a write may have lost its check by a proof about
/// a loop's counter. If the counter now folds away, as in `h + (k - h)`, it must not leave that loop, which may have no
/// trips. If the value of another check folds away, it must still come after that check.
class LoadKeeper : public ir::Copier {
 public:
  using Copier::Copier;

 protected:
  void rewrite(ir::Id id) override;
  void rewrite_nodes(ir::RegionId region) override;
  /// To be called after a region's nodes: the body of a scatter or histogram gives an index.
  void keep_guards_of_results(ir::RegionId region);
  /// To be called before building what uses these indices of the source.
  void keep_guards_of(const ir::Ids& indices);
};

/// The checks that these indices or conditions are worked out from.
ir::Ids checks_in(const ir::Module& module, const ir::Ids& values);
/// Keeps a check, and all that is built from now on behind it.
void stay_behind(ir::Builder& builder, ir::Id check);
/// For a pass that computes an element by copying `body`, instead of reading it: keeps the checks that make the indices
/// valid, which the element may not use.
void keep_index_checks(ir::Builder& builder, const ir::Ids& indices, const ir::Module& module, ir::RegionId body);

}  // namespace weft::passes
