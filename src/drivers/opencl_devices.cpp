#include "drivers/opencl_devices.hpp"

#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <weft/error.hpp>

namespace weft::drivers::opencl {
namespace {

template <class T>
std::vector<T> list_of(cl_device_id device, cl_device_info what) {
  std::size_t bytes = 0;
  check(api().clGetDeviceInfo(device, what, 0, nullptr, &bytes), "OpenCL", "clGetDeviceInfo");
  std::vector<T> list(bytes / sizeof(T) + 1);  // Never empty, and text ends in a zero.
  check(api().clGetDeviceInfo(device, what, bytes, list.data(), nullptr), "OpenCL", "clGetDeviceInfo");
  return list;
}

template <class T>
T value_of(cl_device_id device, cl_device_info what) {
  return list_of<T>(device, what).front();
}

std::string text_of(cl_device_id device, cl_device_info what) { return list_of<char>(device, what).data(); }

bool has_extension(cl_device_id device, const std::string& name) {
  return (" " + text_of(device, CL_DEVICE_EXTENSIONS) + " ").find(" " + name + " ") != std::string::npos;
}

/// Null if Weft can use the device.
const char* flaw_of(cl_device_id device) {
  const std::string version = text_of(device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) return "is older than OpenCL 1.2";
  if (!value_of<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "is not available";
  if (!value_of<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE)) return "has no compiler";
  if (!value_of<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE)) return "is big-endian";
  const bool has_int64 =
      text_of(device, CL_DEVICE_PROFILE) == "FULL_PROFILE" || has_extension(device, "cles_khr_int64");
  return has_int64 ? nullptr : "has no 64-bit integers";
}

Properties properties_of(cl_device_id device) {
  const auto type = value_of<cl_device_type>(device, CL_DEVICE_TYPE);
  const auto largest_group = static_cast<int>(std::min(value_of<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                                       value_of<std::size_t>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES)));
  // OpenCL bounds only the number of work-items, by the device's size_t. GPUs count groups in 31 bits.
  const std::int64_t most_groups = std::numeric_limits<std::int32_t>::max() /
                                   (value_of<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) == 64 ? 1 : largest_group);
  const auto bytes = [&](cl_device_info what) { return static_cast<std::int64_t>(value_of<cl_ulong>(device, what)); };
  return {
      .model = text_of(device, CL_DEVICE_NAME),
      .driver_version = text_of(device, CL_DRIVER_VERSION),
      .dialect = Dialect::OpenCl,
      // A simulator claims to be of every type.
      .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0,
      .compute_units = static_cast<int>(value_of<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .clock_megahertz = static_cast<int>(value_of<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY)),
      .largest_group = largest_group,
      .most_groups = most_groups,
      .local_bytes = bytes(CL_DEVICE_LOCAL_MEM_SIZE),
      .memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
      .largest_allocation = std::min(bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE), bytes(CL_DEVICE_GLOBAL_MEM_SIZE)),
      .argument_bytes = static_cast<std::int64_t>(value_of<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE)),
      .has_f64 = has_extension(device, "cl_khr_fp64"),
      .has_atomics64 =
          has_extension(device, "cl_khr_int64_base_atomics") && has_extension(device, "cl_khr_int64_extended_atomics"),
  };
}

std::string toolchain_of(cl_platform_id platform, cl_device_id device) {
  std::array<char, 1024> version{};
  api().clGetPlatformInfo(platform, CL_PLATFORM_VERSION, version.size() - 1, version.data(), nullptr);
  std::string toolchain = version.data();
  for (const cl_device_info what :
       {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS})
    toolchain += '\n' + text_of(device, what);
  return toolchain;
}

Device describe(cl_platform_id platform, cl_device_id device) {
  if (const char* flaw = flaw_of(device)) throw Error(fmt::format("{} {}", text_of(device, CL_DEVICE_NAME), flaw));
  const auto floats = value_of<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  return {.platform = platform,
          .id = device,
          .properties = properties_of(device),
          .toolchain = toolchain_of(platform, device),
          .rounds_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          .shares_host_memory = value_of<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE};
}

std::vector<cl_platform_id> find_platforms() {
  cl_uint count = 0;
  const cl_int code = api().clGetPlatformIDs(0, nullptr, &count);
  if (code != CL_PLATFORM_NOT_FOUND_KHR) check(code, "OpenCL", "clGetPlatformIDs");
  if (count == 0) throw Error("no OpenCL platform is installed");
  std::vector<cl_platform_id> platforms(count);
  check(api().clGetPlatformIDs(count, platforms.data(), nullptr), "OpenCL", "clGetPlatformIDs");
  return platforms;
}

/// A platform that fails has none, so that it does not hide the devices of others.
std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS) return {};
  return devices;
}

}  // namespace

std::vector<Device> find_devices() {
  std::vector<Device> devices;
  std::string absence = "no OpenCL platform has a device";
  for (cl_platform_id platform : find_platforms()) {
    for (cl_device_id device : devices_of(platform)) {
      try {
        devices.push_back(describe(platform, device));
      } catch (const Error& error) {
        absence = error.what();
      }
    }
  }
  if (devices.empty()) throw Error(absence);
  std::stable_partition(devices.begin(), devices.end(), [](const Device& device) { return device.properties.is_gpu; });
  for (std::size_t i = 0; i < devices.size(); ++i) devices[i].properties.name = fmt::format("opencl:{}", i);
  return devices;
}

}  // namespace weft::drivers::opencl
