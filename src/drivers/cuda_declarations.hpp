#pragma once

#include <cstddef>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUmod_st;
struct CUstream_st;
struct _nvrtcProgram;

/// The parts of cuda.h and nvrtc.h that Weft uses, so that it builds without the toolkit. Their enumerations are ints.
namespace weft::drivers::cuda {

using CUcontext = CUctx_st*;
using CUdeviceptr = unsigned long long;
using CUevent = CUevent_st*;
using CUfunction = CUfunc_st*;
using CUmodule = CUmod_st*;
using CUstream = CUstream_st*;
using nvrtcProgram = _nvrtcProgram*;

#define WEFT_CUDA_CONSTANTS(X)                                 \
  X(CUDA_SUCCESS, 0)                                           \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                               \
  X(CUDA_ERROR_STUB_LIBRARY, 34)                               \
  X(CUDA_ERROR_NO_DEVICE, 100)                                 \
  X(CUDA_ERROR_NOT_READY, 600)                                 \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)        \
  X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                        \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_EVENT_DISABLE_TIMING, 2)                                \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
  X(CU_STREAM_NON_BLOCKING, 1)                                 \
  X(NVRTC_SUCCESS, 0)

#define WEFT_DEFINE(name, value) constexpr int name = value;
WEFT_CUDA_CONSTANTS(WEFT_DEFINE)
#undef WEFT_DEFINE

/// The name, the suffix of its symbol, and the type.
#define WEFT_CUDA_FUNCTIONS(X)                                                                                       \
  X(cuCtxPopCurrent, _v2, int(CUcontext*))                                                                           \
  X(cuCtxPushCurrent, _v2, int(CUcontext))                                                                           \
  X(cuCtxSynchronize, , int())                                                                                       \
  X(cuDeviceGet, , int(int*, int))                                                                                   \
  X(cuDeviceGetAttribute, , int(int*, int, int))                                                                     \
  X(cuDeviceGetCount, , int(int*))                                                                                   \
  X(cuDeviceGetName, , int(char*, int, int))                                                                         \
  X(cuDevicePrimaryCtxRetain, , int(CUcontext*, int))                                                                \
  X(cuDeviceTotalMem, _v2, int(std::size_t*, int))                                                                   \
  X(cuDriverGetVersion, , int(int*))                                                                                 \
  X(cuEventCreate, , int(CUevent*, unsigned))                                                                        \
  X(cuEventQuery, , int(CUevent))                                                                                    \
  X(cuEventRecord, , int(CUevent, CUstream))                                                                         \
  X(cuEventSynchronize, , int(CUevent))                                                                              \
  X(cuFuncGetAttribute, , int(int*, int, CUfunction))                                                                \
  X(cuFuncSetAttribute, , int(CUfunction, int, int))                                                                 \
  X(cuGetErrorName, , int(int, const char**))                                                                        \
  X(cuGetErrorString, , int(int, const char**))                                                                      \
  X(cuInit, , int(unsigned))                                                                                         \
  X(cuLaunchHostFunc, , int(CUstream, void (*)(void*), void*))                                                       \
  X(cuLaunchKernel, ,                                                                                                \
    int(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void**, void**)) \
  X(cuMemAlloc, _v2, int(CUdeviceptr*, std::size_t))                                                                 \
  X(cuMemFree, _v2, int(CUdeviceptr))                                                                                \
  X(cuMemHostAlloc, , int(void**, std::size_t, unsigned))                                                            \
  X(cuMemcpyDtoDAsync, _v2, int(CUdeviceptr, CUdeviceptr, std::size_t, CUstream))                                    \
  X(cuMemcpyDtoHAsync, _v2, int(void*, CUdeviceptr, std::size_t, CUstream))                                          \
  X(cuMemcpyHtoDAsync, _v2, int(CUdeviceptr, const void*, std::size_t, CUstream))                                    \
  X(cuModuleGetFunction, , int(CUfunction*, CUmodule, const char*))                                                  \
  X(cuModuleLoadData, , int(CUmodule*, const void*))                                                                 \
  X(cuModuleUnload, , int(CUmodule))                                                                                 \
  X(cuStreamCreate, , int(CUstream*, unsigned))                                                                      \
  X(cuStreamSynchronize, , int(CUstream))                                                                            \
  X(cuStreamWaitEvent, , int(CUstream, CUevent, unsigned))

#define WEFT_NVRTC_FUNCTIONS(X)                                                                                      \
  X(nvrtcAddNameExpression, , int(nvrtcProgram, const char*))                                                        \
  X(nvrtcCompileProgram, , int(nvrtcProgram, int, const char* const*))                                               \
  X(nvrtcCreateProgram, , int(nvrtcProgram*, const char*, const char*, int, const char* const*, const char* const*)) \
  X(nvrtcDestroyProgram, , int(nvrtcProgram*))                                                                       \
  X(nvrtcGetCUBIN, , int(nvrtcProgram, char*))                                                                       \
  X(nvrtcGetCUBINSize, , int(nvrtcProgram, std::size_t*))                                                            \
  X(nvrtcGetErrorString, , const char*(int))                                                                         \
  X(nvrtcGetLoweredName, , int(nvrtcProgram, const char*, const char**))                                             \
  X(nvrtcGetNumSupportedArchs, , int(int*))                                                                          \
  X(nvrtcGetPTX, , int(nvrtcProgram, char*))                                                                         \
  X(nvrtcGetPTXSize, , int(nvrtcProgram, std::size_t*))                                                              \
  X(nvrtcGetProgramLog, , int(nvrtcProgram, char*))                                                                  \
  X(nvrtcGetProgramLogSize, , int(nvrtcProgram, std::size_t*))                                                       \
  X(nvrtcGetSupportedArchs, , int(int*))                                                                             \
  X(nvrtcVersion, , int(int*, int*))

/// A loaded function, which knows its name for the sake of errors.
template <class Type>
struct Function {
  const char* name;
  Type* address;

  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    return address(arguments...);
  }
};

#define WEFT_CUDA_MEMBER(name, suffix, type) Function<type> name;
/// Initialises such a member from `library`.
#define WEFT_CUDA_FIND(name, suffix, type) {#name, library.function<type>(#name #suffix)},

}  // namespace weft::drivers::cuda
