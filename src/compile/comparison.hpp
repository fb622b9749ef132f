#pragma once

#include "compile/program.hpp"

namespace weft::compile {

/// Adds to the reports of a run under "auto" what each device that it did not consider would have needed, so that the
/// user sees why. It loads every driver, but compiles and runs no kernel.
void compare_with_all_devices(const ir::Module& module, const Options& options,
                              std::span<const runtime::Datum> arguments, std::vector<KernelReport>& reports);

}  // namespace weft::compile
