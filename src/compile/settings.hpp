#pragma once

#include "compile/program.hpp"
#include "passes/pipeline.hpp"
#include "runtime/cpu_variant.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/resources.hpp"

namespace weft::compile {

/// Options, checked and completed from the environment.
struct Settings : runtime::Resources {
  bool plans_for_devices = false;
  int vector_bits = 0;
  std::optional<runtime::CpuVariant> cpu_variant;  ///< If the code is not for this very processor.
  passes::Settings passes;
  bool time_kernels = false;
  runtime::DiskCache cache;
};

Settings for_devices(Settings settings);

/// Throws Error for a value that makes no sense.
Settings resolve(const Options& options);

}  // namespace weft::compile
