#pragma once

#include "ops/value.hpp"

namespace weft::ops {

/// The I64 `size` of a new array, which must be at most 2^52. Range analysis takes sizes to be at most
/// 2^56, and allocation cannot enforce that, since fusion may mean that the array is never stored.
/// A size such as `2 * n + 1`, which cannot pass 2^56 if `n` is a size, costs no check.
ir::Id limited_size(ir::Builder& builder, ir::Id size);
/// An integer of any type as the size of a new array: limited, and not negative.
ir::Id array_size(ir::Builder& builder, ir::Id integer);
/// The same for an integer or a tuple of them. `what` names it in errors.
ir::Ids array_shape(ir::Builder& builder, std::string_view what, const Value& shape);

}  // namespace weft::ops
