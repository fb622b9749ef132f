#pragma once

#include <functional>
#include <map>

#include "ir/builder.hpp"

namespace weft::ir {

/// Follows the size of an array that a loop's body gives, back through the branches and inner loops that it came from,
/// to a size that can be named outside the loop.
class NextSizes {
 public:
  /// Gives the size along an axis if that needs no following, and otherwise None.
  using Direct = std::function<Id(Id array, int axis)>;

  NextSizes(const Builder& builder, Direct direct) : builder_(builder), direct_(std::move(direct)) {}

  /// None if it may vary.
  Id of(Id array, int axis);

 private:
  Id follow(Id array, int axis);
  Id through_loop(const Node& loop, int state, int axis);

  const Builder& builder_;
  Direct direct_;
  std::map<std::pair<Id, int>, Id> supposed_;  ///< For the parameters of the inner loops that are being followed.
  int steps_left_ = 0;
};

}  // namespace weft::ir
