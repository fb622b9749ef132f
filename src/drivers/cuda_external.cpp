#include "drivers/cuda_external.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "support/site.hpp"

namespace weft::drivers::cuda {
namespace {

/// CUDA does not tell a kernel's parameter types, but the symbol of an instance of this spells them out.
constexpr const char* kProbe = "\ntemplate <class Kernel>\n__global__ void weft_signature() {}\n";

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  const bool has_it = text.ends_with(suffix);
  if (has_it) text.remove_suffix(suffix.size());
  return has_it;
}

/// Of a type such as "float const*".
Parameter parameter_of(std::string_view type) {
  Parameter parameter{.type = std::string(type)};
  if (remove_suffix(type, "*")) parameter.passed = Passed::Pointer;
  remove_suffix(type, " volatile");
  parameter.is_const = remove_suffix(type, " const");
  parameter.element = scalar_type_named(type);
  return parameter;
}

/// The symbol reads "void weft_signature<void (float const*, int)>()".
std::vector<Parameter> parameters_in(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!name) throw Error("cannot read the kernel's parameters from the symbol " + symbol);
  const std::string_view text = name.get();
  std::vector<Parameter> parameters;
  std::size_t start = text.find('(') + 1;
  int depth = 0;
  for (std::size_t at = start; at < text.size() && depth >= 0; ++at) {
    if (text[at] == '(' || text[at] == '<') ++depth;
    if (text[at] == ')' || text[at] == '>') --depth;
    if (at == start || (depth >= 0 && (depth > 0 || text[at] != ','))) continue;
    parameters.push_back(parameter_of(text.substr(start, at - start)));
    start = at + 2;
  }
  return parameters;
}

/// A grid has at most 65,535 blocks along y or z. If no side up to `room` gives so few, the launch will say so.
std::size_t least_side(std::size_t threads, std::size_t room) {
  constexpr std::size_t kMostBlocks = 65535;
  for (std::size_t side = 1; side <= room; ++side) {
    if (threads % side == 0 && threads / side <= kMostBlocks) return side;
  }
  return 1;
}

}  // namespace

CompiledExternal compile_external(const Nvrtc& nvrtc, const detail::KernelText& kernel,
                                  const std::string& architecture) {
  const std::vector<std::string> options = options_to_build(kernel);
  std::vector<const char*> words;
  for (const std::string& option : options) words.push_back(option.c_str());
  // The probe needs C++11, which is not NVRTC 11's default. NVRTC refuses a second such option.
  const auto names_dialect = [](const std::string& word) {
    return word.starts_with("-std") || word.starts_with("--std");
  };
  if (std::ranges::none_of(options, names_dialect)) words.push_back("--std=c++17");
  Nvrtc::Output output = nvrtc.compile_as_given(text_to_build(kernel) + kProbe, kernel.entry, architecture, words,
                                                {kernel.entry, "weft_signature<decltype(" + kernel.entry + ")>"});
  return {std::move(output.image), output.symbols[0], parameters_in(output.symbols[1])};
}

std::size_t shared_bytes_of(std::span<const ExternalArgument> arguments) {
  std::size_t bytes = 0;
  for (const ExternalArgument& argument : arguments) {
    if (argument.passed == Passed::Local)
      bytes = (bytes + kExternalAlignment - 1) / kExternalAlignment * kExternalAlignment + argument.bytes;
  }
  return bytes;
}

std::array<std::size_t, 3> block_size_of(const ExternalGrid& grid, std::size_t most_threads) {
  if (grid.group_size) return *grid.group_size;
  constexpr std::size_t kDeepestBlock = 64;
  const std::size_t room = std::min<std::size_t>(most_threads, 256);
  std::array<std::size_t, 3> block{1, least_side(grid.size[1], room), least_side(grid.size[2], room)};
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    block[axis] = 1;
    std::size_t side = std::max<std::size_t>(room / (block[0] * block[1] * block[2]), 1);
    if (axis == 2) side = std::min(side, kDeepestBlock);
    while (grid.size[axis] % side != 0) --side;
    block[axis] = side;
  }
  return block;
}

}  // namespace weft::drivers::cuda
