#pragma once

#include "ir/builder.hpp"

namespace weft::passes {

/// As Builder::index, but an element that costs no more than a load and index arithmetic is computed here instead of
/// being read. Slices, transposes, iota and replicate are such arrays.
ir::Id index_through_views(ir::Builder& builder, ir::Id array, const ir::Ids& indices);

}  // namespace weft::passes
