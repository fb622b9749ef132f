#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <weft/error.hpp>

#include "drivers/binaries.hpp"
#include "drivers/opencl_external.hpp"
#include "drivers/process_end.hpp"

namespace weft::drivers::opencl {
namespace {

/// Whether Weft's text is too much for PoCL 3.1's optimiser. Beside barriers, a loop without a counter can make it
/// abort or give code that never ends, and many loops and branches around them take it most of a minute.
bool is_intricate(const std::string& source) {
  constexpr int kManyRejoins = 6;
  int rejoins = 0;
  for (std::size_t at = 0; (at = source.find("REJOIN;", at)) != std::string::npos; ++at) ++rejoins;
  return rejoins >= kManyRejoins ||
         (source.find("BARRIER;") != std::string::npos && source.find("for (;;)") != std::string::npos);
}

/// Held for every call but those that block. Setting a kernel's arguments is not safe across threads, and in Oclgrind
/// nothing is.
class Turn {
 public:
  explicit Turn(std::recursive_mutex& mutex) : lock_(mutex) {}
  ~Turn() { watch_for_process_end(); }

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

template <class Object>
struct Release {
  cl_int (*release)(Object*) = nullptr;
  std::recursive_mutex* mutex = nullptr;

  void operator()(Object* object) const {
    if (process_is_ending()) return;
    const Turn turn(*mutex);
    release(object);
  }
};

/// Queued commands keep what they use alive, so a handle may be released at any time.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<std::remove_pointer_t<Handle>>>;

cl_mem buffer_of(Memory memory) { return reinterpret_cast<cl_mem>(memory); }

bool means_no_room(cl_int code) {
  return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
}

struct OpenClKernel final : Kernel {
  Owned<cl_program> program;
  Owned<cl_kernel> kernel;
};

class OpenClEvent final : public Event {
 public:
  OpenClEvent(Owned<cl_event> event, const std::string& device) : event_(std::move(event)), device_(device) {}

  /// OpenCL shows a command's writes to other queues only after a wait for it, whatever its status says.
  bool has_passed() const override {
    if (was_awaited_) return true;
    const Turn turn(*event_.get_deleter().mutex);
    cl_int status = 0;
    check(api().clGetEventInfo(handle(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr), device_,
          "clGetEventInfo");
    if (status < 0) check(status, device_, "a queued command");
    if (status == CL_COMPLETE) await();
    return was_awaited_;
  }

  void wait() const override {
    if (!has_passed()) await();
  }

  cl_event handle() const { return event_.get(); }

 private:
  void await() const {
    cl_event event = handle();
    check(api().clWaitForEvents(1, &event), device_, "clWaitForEvents");
    was_awaited_ = true;
  }

  Owned<cl_event> event_;
  const std::string& device_;
  mutable std::atomic<bool> was_awaited_ = false;
};

class OpenClDriver final : public Driver, public Binaries, Interop {
 public:
  explicit OpenClDriver(Device device) : device_(std::move(device)) {}

  const Properties& properties() const override { return device_.properties; }

  Memory allocate(std::size_t bytes) override {
    const Turn turn(mutex_);
    bytes = std::max<std::size_t>(bytes, 1);
    // Drivers hand out more than they have, and fail or page when it is used.
    const std::int64_t room = std::min(properties().largest_allocation, properties().memory_bytes - allocated_);
    if (bytes > static_cast<std::size_t>(room)) return Memory::None;
    cl_int code = CL_SUCCESS;
    auto buffer = own(cl_.clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, &code), cl_.clReleaseMemObject);
    if (code == CL_SUCCESS && !device_.shares_host_memory) code = make_resident(buffer.get());
    if (means_no_room(code)) return Memory::None;
    require(code, "clCreateBuffer");
    allocated_ += static_cast<std::int64_t>(bytes);
    return static_cast<Memory>(reinterpret_cast<std::uintptr_t>(buffer.release()));
  }

  void free(Memory memory) noexcept override {
    if (memory == Memory::None || process_is_ending()) return;
    const Turn turn(mutex_);
    std::size_t bytes = 0;
    cl_.clGetMemObjectInfo(buffer_of(memory), CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    allocated_ -= static_cast<std::int64_t>(bytes);
    cl_.clReleaseMemObject(buffer_of(memory));
  }

  /// A driver may read the bytes at once, so the host must have waited for any download to them.
  void upload(Queue queue, Memory to, std::size_t offset, const void* from, std::size_t bytes) override {
    enqueue(queue, "clEnqueueWriteBuffer", cl_.clEnqueueWriteBuffer, buffer_of(to), CL_FALSE, offset, bytes, from, 0,
            nullptr, nullptr);
  }

  void download(Queue queue, void* to, Memory from, std::size_t offset, std::size_t bytes) override {
    enqueue(queue, "clEnqueueReadBuffer", cl_.clEnqueueReadBuffer, buffer_of(from), CL_FALSE, offset, bytes, to, 0,
            nullptr, nullptr);
  }

  void copy(Memory to, std::size_t to_offset, Memory from, std::size_t from_offset, std::size_t bytes) override {
    enqueue(Queue::Compute, "clEnqueueCopyBuffer", cl_.clEnqueueCopyBuffer, buffer_of(from), buffer_of(to), from_offset,
            to_offset, bytes, 0, nullptr, nullptr);
  }

  std::unique_ptr<Kernel> build(const std::string& source, const std::string& entry) override {
    // No build option turns contraction off.
    return build_with("#pragma OPENCL FP_CONTRACT OFF\n#line 1\n" + source, entry, own_options());
  }

  std::string toolchain() const override { return device_.toolchain; }

  std::string binary_of(const Kernel& kernel) override {
    const Turn turn(mutex_);
    cl_program program = static_cast<const OpenClKernel&>(kernel).program.get();
    std::size_t size = 0;
    if (cl_.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return {};
    std::string binary(size, '\0');
    char* bytes = binary.data();
    return cl_.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr) == CL_SUCCESS ? binary
                                                                                                           : "";
  }

  std::unique_ptr<Kernel> load(const std::string& binary, const std::string& entry) override {
    const Turn turn(mutex_);
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int code = CL_SUCCESS;
    auto program = own(cl_.clCreateProgramWithBinary(context(), 1, &device_.id, &size, &bytes, nullptr, &code),
                       cl_.clReleaseProgram);
    require(code, "clCreateProgramWithBinary");
    return finish(std::move(program), entry, own_options());
  }

  void launch(Kernel& kernel, std::span<const Argument> arguments, const Grid& grid) override {
    if (grid.groups == 0) return;
    const Turn turn(mutex_);
    cl_kernel handle = static_cast<OpenClKernel&>(kernel).kernel.get();
    cl_uint index = 0;
    static_assert(sizeof(cl_mem) == sizeof(Argument::bits));
    for (const Argument& argument : arguments) {
      require(cl_.clSetKernelArg(handle, index++, sizeof argument.bits, &argument.bits), "clSetKernelArg");
    }
    // OpenCL refuses an empty local argument.
    const auto local_bytes = std::max<std::size_t>(grid.local_bytes, sizeof(cl_ulong));
    require(cl_.clSetKernelArg(handle, index, local_bytes, nullptr), "clSetKernelArg");
    const std::size_t group_size = grid.group_size;
    const std::size_t items = grid.groups * group_size;
    enqueue(Queue::Compute, "clEnqueueNDRangeKernel", cl_.clEnqueueNDRangeKernel, handle, 1, nullptr, &items,
            &group_size, 0, nullptr, nullptr);
  }

  EventPtr record(Queue queue) override {
    cl_event event = nullptr;
    enqueue(queue, "clEnqueueMarkerWithWaitList", cl_.clEnqueueMarkerWithWaitList, 0, nullptr, &event);
    return std::make_shared<OpenClEvent>(own(event, cl_.clReleaseEvent), properties().name);
  }

  void wait(Queue queue, const Event& event) override {
    if (event.has_passed()) return;
    cl_event handle = static_cast<const OpenClEvent&>(event).handle();
    enqueue(queue, "clEnqueueBarrierWithWaitList", cl_.clEnqueueBarrierWithWaitList, 1, &handle, nullptr);
  }

  Interop* interop() override { return this; }

 private:
  bool can_start_at(std::size_t offset) const override { return offset == 0; }

  std::unique_ptr<ExternalKernel> build_external(const detail::KernelText& kernel) override {
    const Turn turn(mutex_);
    const std::string options = fmt::format("-cl-kernel-arg-info {}", fmt::join(options_to_build(kernel), " "));
    auto built = build_with(text_to_build(kernel), kernel.entry, options);
    std::unique_ptr<OpenClKernel> extended;
    const auto extend = [&](const std::string& text, const std::string& entry) {
      extended = build_with(text_to_build(kernel) + text, entry, options);
      return extended->kernel.get();
    };
    auto external = std::make_unique<ExternalKernel>();
    describe(device_, built->kernel.get(), extend, *external);
    external->code = std::move(built);
    return external;
  }

  void launch_external(const ExternalKernel& kernel, std::span<const ExternalArgument> arguments,
                       const ExternalGrid& grid) override {
    const Turn turn(mutex_);
    cl_kernel handle = static_cast<OpenClKernel&>(*kernel.code).kernel.get();
    set_arguments(device_, handle, arguments);
    enqueue(Queue::Compute, "clEnqueueNDRangeKernel", cl_.clEnqueueNDRangeKernel, handle, grid.rank, nullptr,
            grid.size.data(), grid.group_size ? grid.group_size->data() : nullptr, 0, nullptr, nullptr);
  }

  void lend_queue(const std::function<void(const detail::NativeQueue&)>& work) override {
    detail::NativeQueue native{.device = reinterpret_cast<std::uintptr_t>(device_.id)};
    {
      const Turn turn(mutex_);
      native.context = context();
      native.queue = queues_[static_cast<int>(Queue::Compute)].get();
    }
    work(native);
    enqueue(Queue::Compute, "clFlush", cl_.clFlush);
  }

  const char* own_options() const {
    return device_.rounds_division ? "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL1.2";
  }

  std::unique_ptr<OpenClKernel> build_with(const std::string& source, const std::string& entry, std::string options) {
    const Turn turn(mutex_);
    const char* text = source.c_str();
    cl_int code = CL_SUCCESS;
    auto program = own(cl_.clCreateProgramWithSource(context(), 1, &text, nullptr, &code), cl_.clReleaseProgram);
    require(code, "clCreateProgramWithSource");

    // Some compilers count their warnings on standard error.
    options += " -w";
    // Oclgrind's optimiser makes instructions that Oclgrind cannot run, such as llvm.abs.
    if (properties().model.starts_with("Oclgrind") || (!properties().is_gpu && is_intricate(source)))
      options += " -cl-opt-disable";
    return finish(std::move(program), entry, options);
  }

  std::unique_ptr<OpenClKernel> finish(Owned<cl_program> program, const std::string& entry,
                                       const std::string& options) {
    auto built = std::make_unique<OpenClKernel>();
    built->program = std::move(program);
    cl_int code = cl_.clBuildProgram(built->program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr);
    if (code == CL_BUILD_PROGRAM_FAILURE) {
      throw DeviceError(properties().name, fmt::format("{}: {} does not compile:\n{}", properties().name, entry,
                                                       log_of(built->program.get())));
    }
    require(code, "clBuildProgram");
    built->kernel = own(cl_.clCreateKernel(built->program.get(), entry.c_str(), &code), cl_.clReleaseKernel);
    if (code == CL_INVALID_KERNEL_NAME) throw Error(fmt::format("the source has no kernel named '{}'", entry));
    require(code, "clCreateKernel");
    return built;
  }

  void require(cl_int code, const char* call) const { check(code, properties().name, call); }

  template <class Object>
  Owned<Object*> own(Object* object, cl_int (*release)(Object*)) {
    return {object, {release, &mutex_}};
  }

  /// Makes the queues too.
  cl_context context() {
    if (context_) return context_.get();
    const std::array<cl_context_properties, 3> settings = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device_.platform), 0};
    cl_int code = CL_SUCCESS;
    auto made =
        own(cl_.clCreateContext(settings.data(), 1, &device_.id, nullptr, nullptr, &code), cl_.clReleaseContext);
    require(code, "clCreateContext");
    for (auto& queue : queues_) {
      queue = own(cl_.clCreateCommandQueue(made.get(), device_.id, 0, &code), cl_.clReleaseCommandQueue);
      require(code, "clCreateCommandQueue");
    }
    context_ = std::move(made);
    at_process_end([this] {
      const std::lock_guard lock(mutex_);
      for (const auto& queue : queues_) cl_.clFinish(queue.get());
    });
    return context_.get();
  }

  template <class Function, class... Arguments>
  void enqueue(Queue queue, const char* call, Function function, Arguments... arguments) {
    const Turn turn(mutex_);
    context();
    cl_command_queue handle = queues_[static_cast<int>(queue)].get();
    require(function(handle, arguments...), call);
    require(cl_.clFlush(handle), "clFlush");  // A driver may hold commands back until then.
  }

  /// A buffer takes no device memory until its first use, which is too late to learn that there is none.
  cl_int make_resident(cl_mem buffer) {
    cl_command_queue queue = queues_.back().get();
    const cl_int code =
        cl_.clEnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
    return code == CL_SUCCESS ? cl_.clFinish(queue) : code;
  }

  std::string log_of(cl_program program) const {
    std::size_t bytes = 0;
    cl_.clGetProgramBuildInfo(program, device_.id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
    std::vector<char> log(bytes + 1);
    cl_.clGetProgramBuildInfo(program, device_.id, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
    return log.data();
  }

  const Api& cl_ = api();
  const Device device_;
  std::recursive_mutex mutex_;
  Owned<cl_context> context_;
  std::array<Owned<cl_command_queue>, 4> queues_;  ///< One for each Queue, and the last for make_resident.
  std::int64_t allocated_ = 0;
};

}  // namespace

std::unique_ptr<Driver> make_driver(Device device) { return std::make_unique<OpenClDriver>(std::move(device)); }

}  // namespace weft::drivers::opencl
