// Opcode::Foreign.

#include "runtime/device_steps.hpp"
#include "runtime/foreign_step.hpp"
#include "runtime/metering.hpp"

namespace weft::runtime {
namespace {

struct Task {
  const ForeignStep* step;
  int kernel;
  std::vector<Datum> values;
  Device* device = nullptr;
};

std::vector<Datum> values_of(const ForeignCall& call, Frame& frame, const Register*& next) {
  std::vector<Datum> values(call.first_argument());
  for (Datum& size : values) size.scalar = {ScalarType::I64, frame[*next++].bits};
  for (const auto& [role, element, rank] : call.arguments) {
    const Frame::Slot& slot = frame[*next++];
    Datum& value = values.emplace_back();
    value.scalar = {role == Role::Local ? ScalarType::I64 : element, rank == 0 ? slot.bits : 0};
    if (rank == 0) continue;
    value.rank = rank;
    value.storage = slot.storage;
    value.offset = frame.integer(*next++);
    for (int axis = 0; axis < rank; ++axis) value.sizes[axis] = frame.integer(*next++);
  }
  return values;
}

void bring_to_host(const Task& task, DeviceRun& run) {
  const ForeignCall& call = task.step->call();
  for (std::size_t k = 0; k < call.arguments.size(); ++k) {
    const Datum& value = task.values[call.first_argument() + k];
    if (call.arguments[k].is_result()) {
      run.prepare_write(*value.storage, bytes_of(value));
    } else if (value.rank > 0) {
      run.prepare_read(*value.storage, bytes_of(value));
    }
  }
}

/// Weft cannot see into the user's code, and takes it to pass once through its arrays.
TimedLaunch describe(const Task& task, const Model& model) {
  TimedLaunch launch{.kernel = task.kernel};
  launch.cost[Quantity::Launch] = 1;
  launch.cost[Quantity::Width] = model.full_width;
  const ForeignCall& call = task.step->call();
  for (std::size_t k = 0; k < call.arguments.size(); ++k) {
    const Datum& value = task.values[call.first_argument() + k];
    if (value.rank == 0) continue;
    const auto bytes = static_cast<double>(bytes_of(value).size());
    launch.cost[Quantity::Footprint] += bytes;
    if (call.arguments[k].role != Role::Out) {
      launch.cost[Quantity::Read] += bytes;
      launch.read.push_back(&*value.storage);
    }
    if (call.arguments[k].is_result()) {
      launch.cost[Quantity::Written] += bytes;
      launch.written.push_back(&*value.storage);
    }
  }
  return launch;
}

}  // namespace

void Executor::run_foreign(const Instruction& steps, Frame& frame, DeviceSteps* devices) const {
  Device* const own = devices != nullptr ? devices->turn_to_named_device() : nullptr;
  DeviceRun* const run = devices != nullptr ? &devices->run() : nullptr;
  std::vector<Task> in_place;
  std::vector<Task> from_host;
  const Register* next = steps.operands.data();
  for (std::int64_t k = 0, count = frame.integer(*next++); k < count; ++k) {
    const ForeignStep* const step = foreign_step(steps.target + static_cast<int>(k));
    Task task{step, steps.target + static_cast<int>(k), values_of(step->call(), frame, next)};
    task.device = step->choose(own, task.values);
    (own != nullptr && task.device == own ? in_place : from_host).push_back(std::move(task));
  }
  if (run != nullptr) {
    for (const Task& task : from_host) bring_to_host(task, *run);
    run->check();  // The user's code must never see what a kernel that failed has left.
  }

  const auto perform = [&](const Task& task, bool is_in_place) {
    const bool waits = timed_ && is_in_place;
    if (waits) own->finish();
    const double start = timed_ ? clock_seconds() : 0;
    usage_[task.kernel].launches.fetch_add(1, std::memory_order_relaxed);
    is_in_place ? task.step->run_in_place(*own, task.values, *transfers_)
                : task.step->run_from_host(task.device, task.values, *transfers_);
    if (waits) own->finish();
    if (!timed_) return;
    const double seconds = clock_seconds() - start;
    const Model& model = task.device != nullptr ? model_of(task.device->properties()) : model_of(1);
    record_launch(describe(task, model), seconds, model, usage_[task.kernel], *transfers_);
  };
  // These only queue their work, which then overlaps that of the others.
  for (const Task& task : in_place) perform(task, true);
  threads_.run_tasks(static_cast<int>(from_host.size()), [&](int k) { perform(from_host[k], false); });
}

}  // namespace weft::runtime
