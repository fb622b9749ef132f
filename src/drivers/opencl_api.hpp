#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>
#include <string_view>

namespace weft::drivers::opencl {

#define WEFT_OPENCL_FUNCTIONS(X)  \
  X(clBuildProgram)               \
  X(clCreateBuffer)               \
  X(clCreateCommandQueue)         \
  X(clCreateContext)              \
  X(clCreateKernel)               \
  X(clCreateProgramWithBinary)    \
  X(clCreateProgramWithSource)    \
  X(clEnqueueBarrierWithWaitList) \
  X(clEnqueueCopyBuffer)          \
  X(clEnqueueMarkerWithWaitList)  \
  X(clEnqueueMigrateMemObjects)   \
  X(clEnqueueNDRangeKernel)       \
  X(clEnqueueReadBuffer)          \
  X(clEnqueueWriteBuffer)         \
  X(clFinish)                     \
  X(clFlush)                      \
  X(clGetDeviceIDs)               \
  X(clGetDeviceInfo)              \
  X(clGetEventInfo)               \
  X(clGetKernelArgInfo)           \
  X(clGetKernelInfo)              \
  X(clGetKernelWorkGroupInfo)     \
  X(clGetMemObjectInfo)           \
  X(clGetPlatformIDs)             \
  X(clGetPlatformInfo)            \
  X(clGetProgramBuildInfo)        \
  X(clGetProgramInfo)             \
  X(clReleaseCommandQueue)        \
  X(clReleaseContext)             \
  X(clReleaseEvent)               \
  X(clReleaseKernel)              \
  X(clReleaseMemObject)           \
  X(clReleaseProgram)             \
  X(clSetKernelArg)               \
  X(clWaitForEvents)

struct Api {
#define WEFT_MEMBER(name) decltype(::name)* name;
  WEFT_OPENCL_FUNCTIONS(WEFT_MEMBER)
#undef WEFT_MEMBER
};

/// Loads the library at the first call. Throws Error if there is none.
const Api& api();

/// Unless the code is CL_SUCCESS, throws Error: "opencl:0: clFinish failed with CL_OUT_OF_RESOURCES (-5)".
void check(cl_int code, std::string_view device, std::string_view call);

}  // namespace weft::drivers::opencl
