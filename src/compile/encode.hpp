#pragma once

#include "nest/nest.hpp"
#include "runtime/plan.hpp"

namespace weft::compile {

/// The program's host functions as instructions for the runtime, with its messages and its kernels' signatures.
runtime::Plan encode(const nest::Program& program, std::vector<runtime::ResultType> results);

}  // namespace weft::compile
