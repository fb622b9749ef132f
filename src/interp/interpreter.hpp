#pragma once

#include <span>
#include <vector>

#include "interp/value.hpp"
#include "ir/module.hpp"

namespace weft::interp {

/// Evaluates the entry point, one node after another. This is the reference for what a module means.
///
/// Arguments are left intact, though results may share their bytes. A mistake in the program throws weft::Error; an
/// unchecked access out of range, which only a fault in the compiler can cause, throws weft::InternalError.
std::vector<Value> run(const ir::Module& module, std::span<const Value> arguments);

}  // namespace weft::interp
