#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <weft/error.hpp>

#include "drivers/binaries.hpp"
#include "drivers/cuda_devices.hpp"
#include "drivers/cuda_external.hpp"
#include "drivers/cuda_ptx.hpp"
#include "drivers/cuda_stream.hpp"
#include "drivers/process_end.hpp"
#include "drivers/streams.hpp"

namespace weft::drivers::cuda {
namespace {

CUdeviceptr address_of(Memory memory, std::size_t offset = 0) { return static_cast<CUdeviceptr>(memory) + offset; }

/// A count that is too large for CUDA must fail there, and not wrap round to one that works.
unsigned saturated(std::int64_t count) {
  return static_cast<unsigned>(std::min<std::uint64_t>(count, std::numeric_limits<unsigned>::max()));
}

/// What a driver has once it is in use.
class Session {
 public:
  explicit Session(const Device& device) : context(device.properties.name, device.handle) {
    const Context::Current current(context);
    for (auto& stream : streams_) stream = std::make_unique<Stream>(context);
  }

  Stream& stream(Queue queue) { return *streams_[static_cast<int>(queue)]; }

  bool is_downloading() const {
    return std::ranges::any_of(streams_, [](const auto& stream) { return stream->is_downloading(); });
  }

  /// For clearing up. A device that has failed says so at the next call that can throw.
  template <class Work>
  void attempt(const Work& work) noexcept {
    try {
      const Context::Current current(context);
      work();
    } catch (const Error&) {
    }
  }

  void finish() {
    attempt([&] {
      for (const auto& stream : streams_) context.call(api().cuStreamSynchronize, stream->handle());
    });
  }

  /// The module is unloaded later, when the launches that are now queued have ended.
  void retire(CUmodule module) {
    attempt([&] {
      const std::lock_guard lock(mutex_);
      retired_.push_back({module, context.record(stream(Queue::Compute).handle())});
    });
  }

  void unload_idle_modules() {
    const std::lock_guard lock(mutex_);
    while (!retired_.empty() && retired_.front().idle->has_passed()) {
      CUmodule module = retired_.front().module;
      retired_.pop_front();
      context.call(api().cuModuleUnload, module);
    }
  }

  Context context;

 private:
  struct Retired {
    CUmodule module;
    EventPtr idle;
  };

  std::array<std::unique_ptr<Stream>, 3> streams_;
  std::mutex mutex_;
  std::deque<Retired> retired_;
};

class CudaKernel final : public Kernel {
 public:
  CudaKernel(Session& session, const std::string& code) : image(code), session_(session) {
    session.context.call(api().cuModuleLoadData, &module, image.c_str());
  }
  ~CudaKernel() override {
    if (!process_is_ending()) session_.retire(module);
  }

  const std::string image;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  int static_bytes = 0;  ///< Of shared memory.
  int most_threads = 0;  ///< In a block. Its registers or its launch bounds may allow fewer than the device does.

 private:
  Session& session_;
};

class CudaDriver final : public Driver, public Binaries, public Interop, public Streams {
 public:
  explicit CudaDriver(Device device) : device_(std::move(device)) {}

  const Properties& properties() const override { return device_.properties; }

  Memory allocate(std::size_t bytes) override {
    if (bytes > static_cast<std::size_t>(properties().largest_allocation)) return Memory::None;
    const Context::Current current(context());
    CUdeviceptr address = 0;
    const bool fits =
        context().call_unless(CUDA_ERROR_OUT_OF_MEMORY, api().cuMemAlloc, &address, std::max<std::size_t>(bytes, 1));
    return fits ? static_cast<Memory>(address) : Memory::None;
  }

  void free(Memory memory) noexcept override {
    if (memory == Memory::None || process_is_ending()) return;
    session().attempt([&] { context().call(api().cuMemFree, address_of(memory)); });
  }

  void upload(Queue queue, Memory to, std::size_t offset, const void* from, std::size_t bytes) override {
    const Context::Current current(context());
    const bool is_ready = !session().is_downloading();
    session().stream(queue).upload(address_of(to, offset), static_cast<const std::byte*>(from), bytes, is_ready);
  }

  void download(Queue queue, void* to, Memory from, std::size_t offset, std::size_t bytes) override {
    const Context::Current current(context());
    session().stream(queue).download(static_cast<std::byte*>(to), address_of(from, offset), bytes);
  }

  void copy(Memory to, std::size_t to_offset, Memory from, std::size_t from_offset, std::size_t bytes) override {
    const Context::Current current(context());
    context().call(api().cuMemcpyDtoDAsync, address_of(to, to_offset), address_of(from, from_offset), bytes,
                   handle_of(Queue::Compute));
  }

  std::unique_ptr<Kernel> build(const std::string& source, const std::string& entry) override {
    return load(naming_device([&] { return translate(source, entry); }), entry);
  }

  std::string toolchain() const override {
    if (!device_.nvrtc) return {};
    return fmt::format("{}\n{}\n{}\n{}", properties().model, properties().driver_version, device_.architecture,
                       device_.nvrtc->identity());
  }

  std::string binary_of(const Kernel& kernel) override { return static_cast<const CudaKernel&>(kernel).image; }

  std::unique_ptr<Kernel> load(const std::string& binary, const std::string& entry) override {
    return load_module(binary, entry);
  }

  void launch(Kernel& kernel, std::span<const Argument> arguments, const Grid& grid) override {
    if (grid.groups == 0) return;
    std::vector<void*> addresses;
    addresses.reserve(arguments.size());
    for (const Argument& argument : arguments) addresses.push_back(const_cast<std::uint64_t*>(&argument.bits));
    const Context::Current current(context());
    context().call(api().cuLaunchKernel, static_cast<CudaKernel&>(kernel).function, saturated(grid.groups), 1, 1,
                   saturated(grid.group_size), 1, 1, saturated(grid.local_bytes), handle_of(Queue::Compute),
                   addresses.data(), nullptr);
  }

  EventPtr record(Queue queue) override {
    const Context::Current current(context());
    return context().record(handle_of(queue));
  }

  void wait(Queue queue, const Event& event) override {
    const Context::Current current(context());
    context().wait(handle_of(queue), event);
  }

  Interop* interop() override { return this; }

 private:
  bool can_start_at(std::size_t offset) const override { return offset % kExternalAlignment == 0; }

  std::unique_ptr<ExternalKernel> build_external(const detail::KernelText& kernel) override {
    CompiledExternal compiled = naming_device([&] { return compile_external(nvrtc(), kernel, device_.architecture); });
    auto loaded = load_module(compiled.image, compiled.symbol);
    auto external = std::make_unique<ExternalKernel>();
    external->parameters = std::move(compiled.parameters);
    external->local_bytes = loaded->static_bytes;
    external->code = std::move(loaded);
    return external;
  }

  void launch_external(const ExternalKernel& kernel, std::span<const ExternalArgument> arguments,
                       const ExternalGrid& grid) override {
    std::vector<void*> addresses;
    for (const ExternalArgument& argument : arguments) {
      if (argument.passed != Passed::Local) addresses.push_back(const_cast<std::uint64_t*>(&argument.bits));
    }
    const auto& code = static_cast<const CudaKernel&>(*kernel.code);
    const std::array block = block_size_of(grid, code.most_threads);
    const auto blocks = [&](int axis) { return saturated(static_cast<std::int64_t>(grid.size[axis] / block[axis])); };
    const Context::Current current(context());
    context().call(api().cuLaunchKernel, code.function, blocks(0), blocks(1), blocks(2), block[0], block[1], block[2],
                   shared_bytes_of(arguments), handle_of(Queue::Compute), addresses.data(), nullptr);
  }

  void lend_queue(const std::function<void(const detail::NativeQueue&)>& work) override {
    const Context::Current current(context());
    work({handle_of(Queue::Compute), context().handle(), static_cast<std::uintptr_t>(device_.handle)});
  }

  std::uintptr_t own_stream() override { return reinterpret_cast<std::uintptr_t>(handle_of(Queue::Compute)); }

  void make_wait(std::uintptr_t stream) override {
    const Context::Current current(context());
    context().wait(reinterpret_cast<CUstream>(stream), *context().record(handle_of(Queue::Compute)));
  }

  void await_all_streams() override {
    if (process_is_ending()) return;
    const Context::Current current(context());
    context().call(api().cuCtxSynchronize);
  }

  Session& session() {
    const std::lock_guard lock(mutex_);
    if (!session_) {
      session_ = std::make_unique<Session>(device_);
      at_process_end([this] { session_->finish(); });
    }
    return *session_;
  }

  Context& context() { return session().context; }
  CUstream handle_of(Queue queue) { return session().stream(queue).handle(); }

  const Nvrtc& nvrtc() const {
    if (!device_.nvrtc) throw Error("this kernel needs the CUDA toolkit's libnvrtc, which was not found");
    return *device_.nvrtc;
  }

  std::string translate(const std::string& source, const std::string& entry) const {
    const std::optional<std::string> ready = device_.nvrtc ? std::nullopt : ready_ptx()->find(source);
    return ready ? *ready : nvrtc().compile(source, entry, device_.architecture).image;
  }

  template <class Compile>
  std::invoke_result_t<Compile> naming_device(const Compile& compile) const {
    try {
      return compile();
    } catch (const Error& error) {
      throw DeviceError(properties().name, fmt::format("{}: {}", properties().name, error.what()));
    }
  }

  std::unique_ptr<CudaKernel> load_module(const std::string& image, const std::string& symbol) {
    const Context::Current current(context());
    session().unload_idle_modules();
    auto kernel = std::make_unique<CudaKernel>(session(), image);
    context().call(api().cuModuleGetFunction, &kernel->function, kernel->module, symbol.c_str());
    context().call(api().cuFuncGetAttribute, &kernel->static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                   kernel->function);
    context().call(api().cuFuncGetAttribute, &kernel->most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                   kernel->function);
    allow_all_shared_memory(*kernel);
    return kernel;
  }

  /// This raises a limit only: a launch still takes just what it asks for.
  void allow_all_shared_memory(const CudaKernel& kernel) {
    if (properties().local_bytes == device_.default_shared_bytes) return;
    context().call(api().cuFuncSetAttribute, kernel.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                   static_cast<int>(properties().local_bytes) - kernel.static_bytes);
  }

  const Device device_;
  std::mutex mutex_;
  std::unique_ptr<Session> session_;
};

}  // namespace

std::unique_ptr<Driver> make_driver(Device device) { return std::make_unique<CudaDriver>(std::move(device)); }

}  // namespace weft::drivers::cuda
