// The stand-in's modules and launches.

#include <dlfcn.h>

#include <cstring>

#include "grid.hpp"
#include "machine.hpp"

using namespace stand_in;

namespace {

/// Machine code needs its own major version and no older minor one; PTX runs on anything that is no older.
bool runs_on(const std::string& architecture, int capability) {
  const int built_for = std::stoi(architecture.substr(architecture.find('_') + 1));
  return built_for <= capability && (architecture.starts_with("compute_") || built_for / 10 == capability / 10);
}

CUmod_st& module_with(CUctx_st& context, CUfunction function) {
  const auto found = std::ranges::find(context.modules, function, [](CUmod_st& module) { return &module.function; });
  require(found != context.modules.end(), Code::CUDA_ERROR_INVALID_HANDLE,
          "the function is not of the current context");
  return *found;
}

int most_threads_of(const CUmod_st& module) {
  const auto* bound = static_cast<const int*>(dlsym(module.library, "stand_in_bound"));
  return bound != nullptr ? *bound : kLargestBlock;
}

void require_value(bool holds, const char* reason) { require(holds, Code::CUDA_ERROR_INVALID_VALUE, reason); }

}  // namespace

extern "C" {

int cuModuleLoadData(CUmodule* module, const void* image) {
  return serve(__func__, [&](CUctx_st& context) {
    const std::string line = static_cast<const char*>(image);
    const std::size_t space = line.find(' ');
    require(space != std::string::npos, Code::CUDA_ERROR_INVALID_IMAGE, "the image is not from the stand-in's NVRTC");
    require(runs_on(line.substr(0, space), context.capability), Code::CUDA_ERROR_NO_BINARY_FOR_GPU,
            "wrong architecture");
    void* library = dlopen(line.c_str() + space + 1, RTLD_NOW);
    if (library == nullptr) throw Failure{Code::CUDA_ERROR_INVALID_IMAGE, dlerror()};
    const CUfunc_st function = {static_cast<Module*>(dlsym(library, "stand_in_module")), kDefaultSharedBytes};
    *module = &context.modules.emplace_back(CUmod_st{library, function});
  });
}

int cuModuleUnload(CUmodule module) {
  return serve(__func__, [&](CUctx_st& context) {
    context.require_unused(&member_of(context.modules, module), "a module was unloaded while a launch of it is queued");
    dlclose(module->library);
    context.modules.remove_if([&](const CUmod_st& other) { return &other == module; });
  });
}

int cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve(__func__, [&](CUctx_st& context) {
    require(dlsym(member_of(context.modules, module).library, name) != nullptr, Code::CUDA_ERROR_NOT_FOUND,
            "no function has that symbol");
    *function = &module->function;
  });
}

int cuFuncGetAttribute(int* value, int attribute, CUfunction function) {
  return serve(__func__, [&](CUctx_st& context) {
    const CUmod_st& module = module_with(context, function);
    const bool is_threads = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
    require_value(is_threads || attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, "no such attribute");
    *value = is_threads ? most_threads_of(module) : 0;  // The shim does not count static shared memory.
  });
}

int cuFuncSetAttribute(CUfunction function, int attribute, int value) {
  return serve(__func__, [&](CUctx_st& context) {
    require_value(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "no such attribute");
    require_value(value >= 0 && value <= kMostSharedBytes, "the device has less shared memory");
    module_with(context, function).function.most_shared_bytes = value;
  });
}

int cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned block_size,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                   void** extra) {
  return serve(__func__, [&](CUctx_st& context) {
    const CUmod_st& module = module_with(context, function);
    std::vector<const void*> uses = {&module};
    const auto is_within = [](double size, double limit) { return size >= 1 && size <= limit; };
    require_value(extra == nullptr, "the stand-in has no packed arguments");
    require_value(is_within(1.0 * blocks * grid_y * grid_z, kMostBlocks) && std::max(grid_y, grid_z) <= 65535,
                  "the grid's size is out of range");
    require_value(is_within(1.0 * block_size * block_y * block_z, most_threads_of(module)) && block_z <= 64,
                  "the block's size is out of range");
    require_value(shared_bytes <= static_cast<unsigned>(function->most_shared_bytes), "too much shared memory");
    require_value(function->module->parameter_count * 8 <= kParameterBytes, "too many bytes of parameters");

    Launch launch = {function->module, {blocks, grid_y, grid_z}, {block_size, block_y, block_z}, shared_bytes};
    std::vector<const GuardedMemory*> memories;
    for (int i = 0; i < function->module->parameter_count; ++i) {
      CUdeviceptr& bits = launch.arguments.emplace_back();
      std::memcpy(&bits, arguments[i], function->module->parameter_bytes[i]);
      if (function->module->is_pointer[i] && bits != 0) memories.push_back(&context.allocation_with(bits, 0));
    }
    uses.insert(uses.end(), memories.begin(), memories.end());
    const auto run = [launch, memories] {
      ++machine().kernels_run;
      run_grid(launch);
      require(std::ranges::all_of(memories, &GuardedMemory::margins_are_intact), Code::CUDA_ERROR_ILLEGAL_ADDRESS,
              "a write outside an allocation");
    };
    member_of(context.streams, stream).commands.push_back({run, uses});
  });
}
}
