#include "exporter/ptx.hpp"

#include <fmt/core.h>

#include <set>

#include "drivers/nvrtc.hpp"
#include "image/compression.hpp"

namespace weft::exporter {
namespace {

using drivers::cuda::Nvrtc;

/// The first with an atomic addition of f64.
constexpr int kOldestCapability = 60;

/// Every CUDA device has room for the largest group.
std::vector<int> cuda_texts(const image::Image& image) {
  std::set<int> numbers;
  for (const std::vector<image::DeviceText>& kernel : image.device_kernels) {
    for (const auto& [variant, text] : kernel) {
      if (variant.dialect == drivers::Dialect::Cuda && variant.group_size == kernel.front().variant.group_size)
        numbers.insert(text);
    }
  }
  return {numbers.begin(), numbers.end()};
}

std::optional<Nvrtc> find_nvrtc() {
  try {
    return Nvrtc();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string add_ptx(Contents& contents, std::size_t room) {
  const std::string with_nvrtc = "the NVIDIA driver and NVRTC (libnvrtc.so), since ";
  const std::optional<Nvrtc> nvrtc = find_nvrtc();
  if (!nvrtc) return with_nvrtc + "NVRTC was absent at export";
  const int capability = nvrtc->oldest_capability_from(kOldestCapability);
  const std::vector<int> sources = cuda_texts(contents.image);

  std::vector<std::string> translations(sources.size());
  std::atomic<std::size_t> bytes = 0;
  runtime::Threads(runtime::Threads::available()).run_tasks(static_cast<int>(sources.size()), [&](int k) {
    if (bytes > room) return;
    const std::string source = contents.texts.pool().text(sources[k]);
    translations[k] = nvrtc->compile(source, runtime::kDeviceEntry, fmt::format("compute_{}", capability)).image;
    bytes += image::compressed(translations[k]).size();
  });
  if (bytes > room) return with_nvrtc + "PTX would have made the library too large";

  image::Ptx& ptx = contents.image.ptx = {nvrtc->version().major, nvrtc->version().minor, capability};
  for (std::size_t k = 0; k < sources.size(); ++k)
    ptx.translations.push_back({sources[k], contents.texts.add(translations[k])});
  return fmt::format("a driver for CUDA {} and compute capability {}.{}, or newer; or else NVRTC",
                     nvrtc->version().text(), capability / 10, capability % 10);
}

}  // namespace weft::exporter
