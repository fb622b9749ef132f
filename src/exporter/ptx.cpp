#include "exporter/ptx.hpp"

#include <fmt/core.h>

#include <set>

#include "drivers/nvrtc.hpp"
#include "image/compression.hpp"
#include "support/foreign_call.hpp"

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

/// Such a step is checked against its arguments by NVRTC, so PTX would not do.
bool has_foreign_cuda(const image::Image& image) {
  const auto is_cuda = [](const runtime::KernelSignature& kernel) {
    return kernel.foreign && kernel.foreign->code.on(Platform::Cuda).exists();
  };
  return std::ranges::any_of(image.entries, [&](const image::Entry& entry) {
    return std::ranges::any_of(entry.by_variant.front().for_devices.plan.kernels, is_cuda);
  });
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
  if (has_foreign_cuda(contents.image)) return with_nvrtc + "it has a foreign step in CUDA";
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
