#pragma once

#include "compile/program.hpp"
#include "passes/pipeline.hpp"

namespace weft::compile {

enum class Device : std::uint8_t { Cpu, Interpreter };

/// Options, checked and completed from the environment.
struct Settings {
  Device device = Device::Cpu;
  int threads = 1;
  int vector_bits = 0;
  passes::Settings passes;
  bool time_kernels = false;
};

/// Throws Error for a value that makes no sense.
Settings resolve(const Options& options);

}  // namespace weft::compile
