#pragma once

#include "drivers/interop.hpp"
#include "drivers/nvrtc.hpp"

/// The user's own kernels, as far as they need no device.
namespace weft::drivers::cuda {

/// Of device pointers that a kernel is given, and of each part of its dynamic shared memory: enough for a float4.
constexpr std::size_t kExternalAlignment = 16;

struct CompiledExternal {
  std::string image;
  std::string symbol;
  std::vector<Parameter> parameters;
};

/// The entry may be in a namespace, or an instance of a template.
CompiledExternal compile_external(const Nvrtc& nvrtc, const detail::KernelText& kernel,
                                  const std::string& architecture);

/// The Local arguments lie in it one after another.
std::size_t shared_bytes_of(std::span<const ExternalArgument> arguments);

/// The grid's own, or else a large one that divides it and has at most `most_threads`.
std::array<std::size_t, 3> block_size_of(const ExternalGrid& grid, std::size_t most_threads);

}  // namespace weft::drivers::cuda
