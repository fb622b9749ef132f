#include "drivers/nvrtc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <weft/error.hpp>

#include "drivers/library.hpp"
#include "support/digest.hpp"

namespace weft::drivers::cuda {
namespace {

std::vector<std::string> candidates(int major) {
  std::vector<std::string> folders = {""};  // The loader's own search.
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* toolkit = std::getenv(variable);
    if (toolkit == nullptr || *toolkit == '\0') continue;
    for (const char* folder : {"/lib64/", "/lib/"}) folders.push_back(toolkit + std::string(folder));
  }
  folders.insert(folders.end(), {"/usr/local/cuda/lib64/", "/opt/cuda/lib64/"});

  std::vector<std::string> names;
  for (; major > kOldestCuda.major; --major) names.push_back(fmt::format("libnvrtc.so.{}", major));
  names.insert(names.end(), {"libnvrtc.so." + kOldestCuda.text(), "libnvrtc.so"});

  std::vector<std::string> paths;
  for (const std::string& name : names) {
    for (const std::string& folder : folders) paths.push_back(folder + name);
  }
  return paths;
}

}  // namespace

template <class Type, class... Arguments>
void Nvrtc::call(const Function<Type>& function, Arguments... arguments) const {
  const int code = function(arguments...);
  if (code != NVRTC_SUCCESS)
    throw Error(fmt::format("{} failed with {}", function.name, api_.nvrtcGetErrorString(code)));
}

Nvrtc::Nvrtc(int major) {
  const Library library = Library::load("the CUDA toolkit's libnvrtc", "WEFT_NVRTC_LIBRARY", candidates(major));
  api_ = {WEFT_NVRTC_FUNCTIONS(WEFT_CUDA_FIND)};
  call(api_.nvrtcVersion, &version_.major, &version_.minor);
  // NVRTC asks for this by its bare name, which fails if its folder is not on the loader's path.
  library.load_beside(api_.nvrtcVersion.name, "libnvrtc-builtins.so." + version_.text());
  int count = 0;
  call(api_.nvrtcGetNumSupportedArchs, &count);
  capabilities_.resize(count);
  call(api_.nvrtcGetSupportedArchs, capabilities_.data());
}

std::string Nvrtc::identity() const {
  return version_.text() + std::string(build_id_at(reinterpret_cast<const void*>(api_.nvrtcVersion.address)));
}

std::optional<std::string> Nvrtc::architecture_for(int capability) const {
  const auto newer = std::ranges::upper_bound(capabilities_, capability);
  if (newer == capabilities_.begin()) return std::nullopt;
  const int nearest = *std::prev(newer);
  return fmt::format("{}_{}", nearest == capability ? "sm" : "compute", nearest);
}

int Nvrtc::oldest_capability_from(int least) const {
  const auto found = std::ranges::lower_bound(capabilities_, least);
  return found != capabilities_.end() ? *found : least;
}

Nvrtc::Output Nvrtc::compile(const std::string& source, const std::string& name, const std::string& architecture,
                             std::vector<const char*> options) const {
  options.insert(options.end(), {"--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"});
  return compile_as_given(source, name, architecture, std::move(options), {});
}

Nvrtc::Output Nvrtc::compile_as_given(const std::string& source, const std::string& name,
                                      const std::string& architecture, std::vector<const char*> options,
                                      const std::vector<std::string>& kernels) const {
  nvrtcProgram program = nullptr;
  call(api_.nvrtcCreateProgram, &program, source.c_str(), (name + ".cu").c_str(), 0, nullptr, nullptr);
  const std::unique_ptr<nvrtcProgram, int (*)(nvrtcProgram*)> owner(&program, api_.nvrtcDestroyProgram.address);
  const auto fetch = [&](const auto& get_size, const auto& get) {
    std::size_t size = 0;
    call(get_size, program, &size);
    std::string bytes(size, '\0');
    call(get, program, bytes.data());
    return bytes;
  };

  const std::string target = "--gpu-architecture=" + architecture;
  options.push_back(target.c_str());
  for (const std::string& kernel : kernels) call(api_.nvrtcAddNameExpression, program, kernel.c_str());
  const int code = api_.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  const std::string log = fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog).c_str();
  if (code != NVRTC_SUCCESS) {
    throw Error(
        fmt::format("{} does not compile for {} ({}):\n{}", name, architecture, api_.nvrtcGetErrorString(code), log));
  }
  Output output{architecture.starts_with("sm_") ? fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN)
                                                : fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX),
                log};
  for (const std::string& kernel : kernels) {
    const char* symbol = nullptr;
    call(api_.nvrtcGetLoweredName, program, kernel.c_str(), &symbol);
    output.symbols.emplace_back(symbol);
  }
  return output;
}

}  // namespace weft::drivers::cuda
