#pragma once

#include "ir/builder.hpp"

namespace weft::cluster {

/// Builds the tests, on sizes alone, of whether something is worth splitting.
class Threshold {
 public:
  /// What stands in the new module for a value of the source.
  using Lookup = std::function<ir::Id(ir::Id)>;

  Threshold(const ir::Module& source, ir::Builder& builder, std::int64_t split_from)
      : source_(source), builder_(builder), split_from_(split_from) {}

  ir::Id is_reached_by(ir::Id elements) const;
  /// By a parallel form's trips, with those of its inner loops; or by any one such form in a sequential loop.
  ir::Id is_reached_in(const ir::Node& node, const Lookup& lookup) const;

 private:
  const ir::Module& source_;
  ir::Builder& builder_;
  std::int64_t split_from_;
};

/// Whether the node is, holds or calls an operation that could be split.
bool has_parallel_work(const ir::Module& module, const ir::Node& node);

}  // namespace weft::cluster
