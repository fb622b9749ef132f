#pragma once

#include <span>

#include "ir/module.hpp"
#include "runtime/datum.hpp"

/// A call is over within milliseconds if both of these hold, and so need not listen for Ctrl-C.
namespace weft::python {

/// Whether all its loops run over the axes of arrays, at most three deep.
bool has_only_shallow_forms(const ir::Module& module);

bool are_small(std::span<const runtime::Datum> arguments);

}  // namespace weft::python
