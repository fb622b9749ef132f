#include "drivers/cuda_devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <weft/error.hpp>

#include "drivers/cuda_api.hpp"
#include "drivers/cuda_ptx.hpp"

namespace weft::drivers::cuda {
namespace {

/// Newer devices take more, but no attribute says so.
constexpr int kArgumentBytes = 4096;

Version driver_version() {
  int number = 0;
  call_for("CUDA", api().cuDriverGetVersion, &number);
  return {number / 1000, number % 1000 / 10};
}

void require_driver(Version driver, Version needed, const std::string& user) {
  if (driver >= needed) return;
  throw Error(fmt::format("the NVIDIA driver is too old: it is for CUDA {}, and {} needs {}", driver.text(), user,
                          needed.text()));
}

int count_devices() {
  int count = 0;
  const int code = api().cuInit(0);
  if (code != CUDA_ERROR_NO_DEVICE) {
    check(code, "CUDA", "cuInit");
    call_for("CUDA", api().cuDeviceGetCount, &count);
  }
  if (count == 0) throw Error("the NVIDIA driver finds no device");
  return count;
}

std::string architecture_for(const Nvrtc& nvrtc, const char* model, int capability, Version driver) {
  const auto architecture = nvrtc.architecture_for(capability);
  if (!architecture) {
    throw Error(fmt::format("{} is sm_{}, which is too old for NVRTC {}", model, capability, nvrtc.version().text()));
  }
  // Any driver of NVRTC's major version loads its machine code, but its PTX needs one that is as new.
  const Version needed = architecture->starts_with("sm_") ? Version{nvrtc.version().major, 0} : nvrtc.version();
  require_driver(driver, needed, "NVRTC " + nvrtc.version().text());
  return *architecture;
}

std::string architecture_for(const ReadyPtx& ptx, const char* model, int capability, Version driver) {
  if (capability < ptx.capability) {
    throw Error(
        fmt::format("{} is sm_{}, which is too old for this library's PTX, and there is no NVRTC", model, capability));
  }
  require_driver(driver, ptx.version, "without NVRTC, this library");
  return fmt::format("compute_{}", ptx.capability);
}

std::shared_ptr<const Nvrtc> load_nvrtc(Version driver) {
  try {
    return std::make_shared<const Nvrtc>(driver.major);
  } catch (const Error&) {
    if (!ready_ptx()) throw;
    return nullptr;
  }
}

Device describe(int ordinal, Version driver, const std::shared_ptr<const Nvrtc>& nvrtc) {
  const std::string name = fmt::format("cuda:{}", ordinal);
  int handle = 0;
  call_for(name, api().cuDeviceGet, &handle, ordinal);
  const auto attribute = [&](int which) {
    int value = 0;
    call_for(name, api().cuDeviceGetAttribute, &value, which, handle);
    return value;
  };
  std::array<char, 256> model{};
  call_for(name, api().cuDeviceGetName, model.data(), static_cast<int>(model.size()) - 1, handle);
  std::size_t memory_bytes = 0;
  call_for(name, api().cuDeviceTotalMem, &memory_bytes, handle);

  const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const std::string architecture = nvrtc ? architecture_for(*nvrtc, model.data(), capability, driver)
                                         : architecture_for(*ready_ptx(), model.data(), capability, driver);

  const int default_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  const Properties properties = {
      .name = name,
      .model = model.data(),
      .driver_version = "CUDA " + driver.text(),
      .dialect = Dialect::Cuda,
      .is_gpu = true,
      .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .clock_megahertz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
      .largest_group = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .most_groups = attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
      .local_bytes = std::max(default_shared_bytes, attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
      .memory_bytes = static_cast<std::int64_t>(memory_bytes),
      .largest_allocation = static_cast<std::int64_t>(memory_bytes),
      .argument_bytes = kArgumentBytes,
      .has_f64 = true,
      .has_atomics64 = true,
  };
  return {handle, properties, nvrtc, architecture, default_shared_bytes};
}

}  // namespace

std::vector<Device> find_devices() {
  const Version driver = driver_version();
  require_driver(driver, kOldestCuda, "Weft");
  const int count = count_devices();
  const auto nvrtc = load_nvrtc(driver);
  std::vector<Device> devices;
  std::string absence;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      devices.push_back(describe(ordinal, driver, nvrtc));
    } catch (const Error& error) {
      if (absence.empty()) absence = error.what();
    }
  }
  if (devices.empty()) throw Error(absence);
  return devices;
}

}  // namespace weft::drivers::cuda
