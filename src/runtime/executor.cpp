#include "runtime/executor.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>

#include "runtime/compute.hpp"
#include "runtime/device_steps.hpp"
#include "runtime/float_environment.hpp"
#include "runtime/foreign_step.hpp"
#include "runtime/launch.hpp"
#include "runtime/metering.hpp"
#include "runtime/sort.hpp"
#include "support/deep_stack.hpp"

namespace weft::runtime {

namespace {

constexpr int kMostLinesPerTrace = 20;

using Slot = Frame::Slot;

StorageRef allocate_array(const Instruction& step, Frame& frame) {
  std::int64_t bytes = byte_size(step.type);
  bool overflows = false;
  for (const Register size : step.operands) {
    overflows = __builtin_mul_overflow(bytes, frame.integer(size), &bytes) || overflows;
  }
  return overflows || bytes < 0 ? StorageRef() : try_allocate(bytes);
}

/// Borrowed bytes last only as long as the call.
void detach_from_borrowed(Datum& array) {
  if (!array.storage->borrowed) return;
  const std::size_t bytes = array.count() * byte_size(array.element());
  StorageRef copy = try_allocate(bytes);
  if (!copy) fail_at(nullptr, "out of memory: cannot allocate " + std::to_string(bytes) + " bytes for a result");
  if (bytes > 0) std::memcpy(copy->data, array.data(), bytes);
  array.storage = std::move(copy);
  array.offset = 0;
}

}  // namespace

class Executor::Run : public Tracer {
 public:
  Run(const Executor& executor, DeviceSteps* device, Watch* watch)
      : executor_(executor), plan_(executor.plan_), device_(device), watch_(watch) {}

  void call_entry(std::span<const Datum> arguments, std::span<Datum> results) {
    const PlanFunction& entry = plan_.functions.front();
    Frame frame(entry);
    frame.pass(arguments, [&](const Datum& array) {
      // Without a device, nothing after this asks where storage lies.
      if (device_ == nullptr && is_tracked(*array.storage)) fetch(array, executor_.transfers_.get());
      return array.storage;
    });
    auto value = execute(entry, frame).begin();
    if (device_ != nullptr) device_->finish();
    for (std::size_t k = 0; k < results.size(); ++k) {
      Datum& result = results[k];
      Slot& slot = frame[*value++];
      result.rank = plan_.results[k].rank;
      result.scalar = {plan_.results[k].element, result.rank == 0 ? slot.bits : 0};
      result.storage = std::move(slot.storage);
      if (result.rank == 0) continue;
      result.offset = frame.integer(*value++);
      for (int axis = 0; axis < result.rank; ++axis) result.sizes[axis] = frame.integer(*value++);
      detach_from_borrowed(result);
    }
  }

  /// Returns the registers of the results.
  const std::vector<Register>& execute(const PlanFunction& function, Frame& frame) {
    for (const Instruction* next = function.instructions.data();;) {
      const Instruction& step = *next++;
      const std::vector<Register>& in = step.operands;
      const auto result = [&]() -> Slot& { return frame[step.results[0]]; };
      switch (step.opcode) {
        case Opcode::Compute: result().bits = compute(step, frame); break;
        case Opcode::Move: result() = std::move(frame[in[0]]); break;
        case Opcode::Jump:
          interruption_.throw_if_requested();
          next = &function.instructions[step.target];
          break;
        case Opcode::JumpIfNot:
          if (frame[in[0]].bits == 0) next = &function.instructions[step.target];
          break;
        case Opcode::Check:
          if (frame[in[0]].bits == 0) plan_.fail(step.message, details(step, 1, frame).data());
          break;
        case Opcode::Trace:
          if (device_ != nullptr) device_->check();
          trace(step.message, details(step, 0, frame).data());
          break;
        case Opcode::Load:
        case Opcode::Store:
        case Opcode::Copy:
        case Opcode::Shrink: device_ != nullptr ? device_->execute(step, frame) : access(step, frame); break;
        case Opcode::Sort:
        case Opcode::SortOrder:
          if (device_ != nullptr) device_->prepare_host(step, frame);
          on_threads(step, frame, [&](const Threads& threads) {
            metered(step.target, timing_of(step, frame), threads, [&] { sort(step, frame, threads); });
          });
          break;
        case Opcode::Allocate:
          result().storage = allocate_array(step, frame);
          if (!result().storage) plan_.fail(step.message, details(step, 0, frame).data());
          result().storage->blank = device_ != nullptr;
          break;
        case Opcode::Retain: result().storage = frame[in[0]].storage; break;
        case Opcode::Release: frame[in[0]].storage = {}; break;
        case Opcode::IsUnique: result().bits = frame[in[0]].storage.is_writable() ? 1 : 0; break;
        case Opcode::Threads: result().bits = executor_.threads_.count(); break;
        case Opcode::Launch:
          if (device_ != nullptr) device_->prepare_host(step, frame);
          on_threads(step, frame, [&](const Threads& threads) { launch(step, frame, threads); });
          break;
        case Opcode::Call: call(step, frame); break;
        case Opcode::Fork:
          executor_.threads_.run_tasks(step.target, [this, &frame, next](int task) { call(next[task], frame); });
          next += step.target;
          break;
        case Opcode::Foreign: executor_.run_foreign(step, frame, device_); break;
        case Opcode::Return: return in;
        case Opcode::Place:
          if (device_ == nullptr) internal_fault("a plan for devices has none to run on");
          result().bits = device_->place(function, step, frame);
          break;
        case Opcode::Extent:
        case Opcode::GroupSize:
        case Opcode::PieceLength:
        case Opcode::OpenWindow:
        case Opcode::CloseWindow:
        case Opcode::Dispatch: device_->execute(step, frame); break;
      }
    }
  }

  void trace(std::int64_t message, const std::uint64_t* details) noexcept override {
    const std::lock_guard lock(tracing_);
    if (++lines_traced_[message] > kMostLinesPerTrace) return;
    std::fputs((plan_.messages[message].text(details) + '\n').c_str(), stderr);
  }

 private:
  static std::vector<std::uint64_t> details(const Instruction& step, std::size_t first, Frame& frame) {
    std::vector<std::uint64_t> bits;
    for (std::size_t k = first; k < step.operands.size(); ++k) bits.push_back(frame[step.operands[k]].bits);
    return bits;
  }

  static void access(const Instruction& step, Frame& frame) {
    const std::vector<Register>& in = step.operands;
    if (step.opcode == Opcode::Shrink) return shrink(frame[in[0]].storage, frame.bytes(in[1], step.type));
    std::byte* const address = frame.address(in[0], in[1], step.type);
    if (step.opcode == Opcode::Load) {
      frame[step.results[0]].bits = Scalar::load(step.type, address).bits;
    } else if (step.opcode == Opcode::Store) {
      Scalar{step.type, frame[in[2]].bits}.store(address);
    } else if (const std::size_t bytes = frame.bytes(in[4], step.type); bytes > 0) {
      std::memmove(address, frame.address(in[2], in[3], step.type), bytes);
    }
  }

  /// Null unless the executor is timed.
  std::unique_ptr<TimedLaunch> timing_of(const Instruction& step, Frame& frame) const {
    return executor_.timed_ ? describe_launch(plan_, step, frame) : nullptr;
  }

  /// Gives `work` the threads for a Launch or Sort.
  template <class Work>
  void on_threads(const Instruction& step, Frame& frame, const Work& work) {
    HostTimes* const times = executor_.host_times_.get();
    if (times == nullptr || !(executor_.timed_ || is_shareable(step, frame))) return work(executor_.threads_);
    const HostTimes::Pick pick = times->pick(step, frame, watch_);
    if (step.opcode == Opcode::Launch) executor_.provider_.provide(step.target);  // Compiling is no part of its time.
    times->run(pick, step, frame, watch_, [&] { work(pick.threads); });
  }

  template <class Work>
  void metered(int kernel, const std::unique_ptr<TimedLaunch>& timing, const Threads& threads, const Work& work) const {
    Usage& usage = executor_.usage_[kernel];
    usage.launches.fetch_add(1, std::memory_order_relaxed);
    if (!timing) return work();
    const Model& model = model_of(timing->cost[Quantity::Fork] > 0 ? threads.count() : 1);
    const double start = clock_seconds();
    work();
    const double seconds = clock_seconds() - start;
    record_launch(std::move(*timing), seconds, model, usage, *executor_.transfers_);
  }

  void sort(const Instruction& step, Frame& frame, const Threads& threads) const {
    const std::vector<Register>& in = step.operands;
    const void* keys = frame.address(in[1], in[2], step.type);
    void* sorted = frame[in[0]].storage->data;
    const std::int64_t count = frame.integer(in[3]);
    const bool done = step.opcode == Opcode::Sort
                          ? sort_values(step.type, keys, sorted, count, threads)
                          : sort_order(step.type, keys, static_cast<std::int64_t*>(sorted), count, threads);
    if (!done) plan_.fail(step.message, &frame[in[3]].bits);
  }

  void call(const Instruction& step, Frame& caller) {
    // No kernel can take over a recursion that has a foreign step, however deep it goes.
    if (!executor_.foreign_steps_.empty() && deep_stack_limit() == nullptr)
      return on_deep_stack([&] { call(step, caller); });
    interruption_.throw_if_requested();
    const PlanFunction& function = plan_.functions[step.target];
    Frame frame(function);
    Register param = 0;
    for (const Register argument : step.operands) {
      // Forked calls share scalars, so those must only be read.
      frame[param].bits = caller[argument].bits;
      if (caller[argument].storage) frame[param].storage = std::move(caller[argument].storage);
      ++param;
    }
    const int outer = device_ != nullptr ? device_->enter(step) : kHost;
    const std::vector<Register>& results = execute(function, frame);
    if (device_ != nullptr) device_->leave(outer);
    for (std::size_t k = 0; k < results.size(); ++k) caller[step.results[k]] = std::move(frame[results[k]]);
  }

  void launch(const Instruction& step, Frame& frame, const Threads& threads) {
    const KernelSignature& signature = plan_.kernels[step.target];
    const std::unique_ptr<TimedLaunch> timing = timing_of(step, frame);
    const std::span arguments = std::span(step.operands).subspan(2);
    ShortList<std::uint64_t, 64> words(2 * (arguments.size() + step.results.size()));
    std::uint64_t* returned = words.data() + 2 * arguments.size();
    Launch launch({.code = executor_.provider_.provide(step.target),
                   .arguments = words.data(),
                   .results = returned,
                   .count = frame.integer(step.operands[0]),
                   .chunk_size = frame.integer(step.operands[1]),
                   .deep_stack = signature.recursive,
                   .tracer = this});
    std::uint64_t* word = words.data();
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      Slot& slot = frame[arguments[k]];
      if (signature.arguments[k] == Passing::Scalar) {
        *word++ = slot.bits;
        continue;
      }
      *word++ = reinterpret_cast<std::uintptr_t>(slot.storage->data);
      const bool gives = signature.arguments[k] == Passing::OwnedStorage && slot.storage.is_writable();
      *word++ = gives ? reinterpret_cast<std::uintptr_t>(launch.give(std::move(slot.storage))) : 0;
    }
    metered(step.target, timing, threads, [&] {
      if (!launch.run(threads)) plan_.fail(launch.failure().message, launch.failure().details);
    });

    for (std::size_t k = 0; k < step.results.size(); ++k) {
      Slot& slot = frame[step.results[k]];
      slot.bits = *returned++;
      if (signature.results[k] == Passing::Scalar) continue;
      slot.storage = launch.take(std::bit_cast<Storage*>(*returned++));
      if (!slot.storage) slot.storage = argument_at(slot.bits, arguments, frame);
    }
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      if (signature.arguments[k] == Passing::OwnedStorage) frame[arguments[k]].storage = {};
    }
  }

  /// A kernel that returns storage which it does not own got that as an argument.
  static StorageRef argument_at(std::uintptr_t address, std::span<const Register> arguments, Frame& frame) {
    for (const Register argument : arguments) {
      const StorageRef& storage = frame[argument].storage;
      if (storage && reinterpret_cast<std::uintptr_t>(storage->data) == address) return storage;
    }
    internal_fault("a kernel returned storage that it neither owns nor was given");
  }

  const Executor& executor_;
  const Plan& plan_;
  DeviceSteps* const device_;  ///< Null if the run has no device.
  Watch* const watch_;         ///< May be null.
  const Interruption& interruption_ = Interruption::current();
  std::mutex tracing_;
  std::map<std::int64_t, std::int64_t> lines_traced_;
};

Executor::Executor(Plan plan, KernelProvider& provider, Threads threads, bool timed, Targets targets)
    : plan_(std::move(plan)),
      provider_(provider),
      threads_(threads),
      timed_(timed),
      usage_(plan_.kernels.size()),
      transfers_(std::make_shared<TransferLog>(timed)),
      host_times_(targets.machine != nullptr ? std::make_unique<HostTimes>(plan_, *targets.machine, threads) : nullptr),
      placement_(targets.devices.empty()
                     ? nullptr
                     : std::make_unique<Placement>(plan_, provider, std::move(targets), host_times_.get())) {
  for (int kernel = 0; kernel < static_cast<int>(plan_.kernels.size()); ++kernel) {
    const KernelSignature& signature = plan_.kernels[kernel];
    if (signature.foreign) foreign_steps_[kernel] = std::make_shared<ForeignStep>(signature.foreign, signature.site);
  }
}

void Executor::run(std::span<const Datum> arguments, std::span<Datum> results, Watch* watch) const {
  if (placement_) return run_with_devices(arguments, results, nullptr);
  const IeeeFloats ieee;
  Run(*this, nullptr, watch).call_entry(arguments, results);
}

void Executor::run_with_devices(std::span<const Datum> arguments, std::span<Datum> results,
                                std::shared_ptr<const Schedule> schedule) const {
  const IeeeFloats ieee;
  DeviceSteps device(*placement_, std::move(schedule), *transfers_, arguments, usage_, timed_);
  try {
    Run(*this, &device, nullptr).call_entry(arguments, results);
  } catch (...) {
    device.check();  // A kernel that has failed did so first.
    throw;
  }
}

}  // namespace weft::runtime
