#pragma once

#include "ir/module.hpp"

namespace weft::cluster {

/// Finds the reductions inside a map that run down the rows of an array, such as column sums. Each gets an array of
/// partial totals with a row for each process, so that those are sent instead of the array.
ir::Module find_partial_totals(const ir::Module& module, int processes, std::int64_t split_from);

bool holds_partial_totals(const ir::Module& module, ir::Id array);

}  // namespace weft::cluster
