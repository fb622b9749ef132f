#include "drivers/opencl_api.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "drivers/driver.hpp"
#include "drivers/library.hpp"

namespace weft::drivers::opencl {
namespace {

Library find_library() {
  constexpr const char* kVariable = "WEFT_OPENCL_LIBRARY";
  // Simulators and profilers preload an OpenCL of their own, which loading one by name would bypass.
  if (std::getenv(kVariable) == nullptr) {
    if (const auto loaded = Library::already_with("clGetPlatformIDs")) return *loaded;
  }
  return Library::load("libOpenCL.so.1", kVariable, {"libOpenCL.so.1", "libOpenCL.so"});
}

/// OpenCL has no function for this. These are the codes that our calls can return.
const char* name_of(cl_int code) {
  switch (code) {
#define WEFT_NAME(name) \
  case name: return #name
    WEFT_NAME(CL_BUILD_PROGRAM_FAILURE);
    WEFT_NAME(CL_COMPILER_NOT_AVAILABLE);
    WEFT_NAME(CL_DEVICE_NOT_AVAILABLE);
    WEFT_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    WEFT_NAME(CL_INVALID_ARG_INDEX);
    WEFT_NAME(CL_INVALID_ARG_SIZE);
    WEFT_NAME(CL_INVALID_ARG_VALUE);
    WEFT_NAME(CL_INVALID_BUFFER_SIZE);
    WEFT_NAME(CL_INVALID_BUILD_OPTIONS);
    WEFT_NAME(CL_INVALID_COMMAND_QUEUE);
    WEFT_NAME(CL_INVALID_CONTEXT);
    WEFT_NAME(CL_INVALID_DEVICE);
    WEFT_NAME(CL_INVALID_EVENT);
    WEFT_NAME(CL_INVALID_EVENT_WAIT_LIST);
    WEFT_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    WEFT_NAME(CL_INVALID_KERNEL_ARGS);
    WEFT_NAME(CL_INVALID_KERNEL_NAME);
    WEFT_NAME(CL_INVALID_MEM_OBJECT);
    WEFT_NAME(CL_INVALID_OPERATION);
    WEFT_NAME(CL_INVALID_PLATFORM);
    WEFT_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    WEFT_NAME(CL_INVALID_VALUE);
    WEFT_NAME(CL_INVALID_WORK_GROUP_SIZE);
    WEFT_NAME(CL_INVALID_WORK_ITEM_SIZE);
    WEFT_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    WEFT_NAME(CL_MEM_COPY_OVERLAP);
    WEFT_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    WEFT_NAME(CL_OUT_OF_HOST_MEMORY);
    WEFT_NAME(CL_OUT_OF_RESOURCES);
#undef WEFT_NAME
    default: return "an unknown code";
  }
}

}  // namespace

const Api& api() {
  static Api loaded = [] {
    const Library library = find_library();
#define WEFT_FIND(name) library.function<decltype(::name)>(#name),
    return Api{WEFT_OPENCL_FUNCTIONS(WEFT_FIND)};
#undef WEFT_FIND
  }();
  return loaded;
}

void check(cl_int code, std::string_view device, std::string_view call) {
  if (code != CL_SUCCESS)
    throw DeviceError(device, fmt::format("{}: {} failed with {} ({})", device, call, name_of(code), code));
}

}  // namespace weft::drivers::opencl
