#pragma once

#include <optional>

#include "ir/builder.hpp"

namespace weft::ops {

/// For a region of one index that makes `vectors` of one length. If that is plainly 0 or 1, joins them for the indices
/// below n as a filter would, without making them.
std::optional<ir::Ids> join_optional_pieces(ir::Builder& builder, ir::Id n, ir::RegionId region,
                                            const ir::Ids& vectors);

}  // namespace weft::ops
