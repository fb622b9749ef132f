#pragma once

#include <functional>

#include "ir/module.hpp"
#include "nest/writer.hpp"

namespace weft::compile {

/// Gives a value of the IR as the plan has it, or None if the plan does not have it yet.
using KnownValue = std::function<nest::Id(ir::Id)>;

/// About the most that a size can be, as an F64, or None if that cannot be told. It is for estimates only: it takes
/// what is subtracted not to be negative, and nothing to wrap.
nest::Id ceiling_of(const ir::Module& module, nest::Writer& out, ir::Id size, const KnownValue& known);

}  // namespace weft::compile
