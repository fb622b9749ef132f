#include "runtime/device_steps.hpp"

#include "runtime/metering.hpp"

namespace weft::runtime {
namespace {

ByteRange range_of(Frame& frame, Register index, std::int64_t count, ScalarType type) {
  const std::size_t begin = frame.bytes(index, type);
  return {begin, begin + count * byte_size(type)};
}

}  // namespace

DeviceSteps::DeviceSteps(Placement& placement, std::shared_ptr<const Schedule> schedule, TransferLog& log,
                         std::span<const Datum> arguments, std::span<Usage> usage, bool is_timed)
    : placement_(placement),
      placer_(placement, std::move(schedule)),
      current_(std::max(placement.own(), kFirstDevice)),
      log_(log),
      usage_(usage),
      is_timed_(is_timed) {
  for (int device = kFirstDevice; device < placement.several(); ++device)
    runs_.emplace_back(placement.device(device), log, arguments);
}

/// Only the current device may have a failure that the host has not seen, so no other takes up what that left.
void DeviceSteps::turn_to(int device) {
  if (device != current_) run().check();
  current_ = device;
}

std::int64_t DeviceSteps::place(const PlanFunction& function, const Instruction& step, Frame& frame) {
  const int place = placer_.place(function, step, frame);
  if (place == kHost) return kOnHost;
  if (place != placement_.several()) {
    turn_to(place);
    if (placer_.choice() != nullptr) chosen_ |= bit_of(place);
    return kOnOneDevice;
  }
  run().check();
  split_.emplace(*placer_.choice());
  chosen_ |= placer_.choice()->sharing;
  current_ = std::countr_zero(placer_.choice()->sharing);
  return kOnSeveralDevices;
}

Device* DeviceSteps::turn_to_named_device() {
  if (placer_.hold < kFirstDevice) return nullptr;
  turn_to(placer_.hold);
  return &placement_.device(current_).device();
}

void DeviceSteps::check() {
  for (DeviceRun& each : runs_) each.check();
}

void DeviceSteps::finish() {
  check();
  for (; chosen_ != 0; chosen_ &= chosen_ - 1) placement_.device(std::countr_zero(chosen_)).device().finish();
  placer_.learn();
}

std::int64_t DeviceSteps::piece_length(const Instruction& step, Frame& frame) {
  const std::vector<Register>& in = step.operands;
  const std::int64_t count = frame.integer(in[1]);
  if (split_ && !split_->is_cut()) return split_->cut(count);
  return placement_.device(current_).piece_length(count, frame.real(in[2]), frame.real(in[3]), frame.real(in[4]));
}

StorageRef DeviceSteps::open_window(const Instruction& step, Frame& frame) {
  const std::vector<Register>& in = step.operands;
  if (split_) current_ = split_->open_window();
  const StorageRef& whole = frame[in[0]].storage;
  if (frame[in[3]].bits == 0) return whole;
  return run().open_piece(whole, range_of(frame, in[1], frame.integer(in[2]), step.type), frame[in[4]].bits != 0);
}

void DeviceSteps::close_window(StorageRef window) {
  if (!split_) return run().close_window(*window);
  if (!split_->close_window(std::move(window))) return;
  for (const StorageRef& each : split_->windows()) run().close_window(*each);
  split_.reset();
  check();
}

void DeviceSteps::execute(const Instruction& step, Frame& frame) {
  const std::vector<Register>& in = step.operands;
  const auto result = [&]() -> Frame::Slot& { return frame[step.results[0]]; };
  const auto storage = [&](std::size_t k) -> StorageRef& { return frame[in[k]].storage; };
  std::uint64_t element = 0;
  switch (step.opcode) {
    case Opcode::Load:
      run().load(*storage(0), range_of(frame, in[1], 1, step.type), &element);
      result().bits = Scalar::load(step.type, &element).bits;
      break;
    case Opcode::Store:
      Scalar{step.type, frame[in[2]].bits}.store(&element);
      run().store(*storage(0), range_of(frame, in[1], 1, step.type), &element);
      break;
    case Opcode::Copy:
      run().copy(*storage(0), frame.bytes(in[1], step.type), *storage(2),
                 range_of(frame, in[3], frame.integer(in[4]), step.type));
      break;
    case Opcode::Shrink: run().shrink(storage(0), frame.bytes(in[1], step.type)); break;
    case Opcode::Extent: result().bits = storage(0)->size / byte_size(step.type); break;
    case Opcode::GroupSize: result().bits = placement_.device(current_).group_size_in(step.target); break;
    case Opcode::PieceLength: result().bits = piece_length(step, frame); break;
    case Opcode::OpenWindow: result().storage = open_window(step, frame); break;
    case Opcode::CloseWindow: close_window(std::move(storage(0))); break;
    case Opcode::Dispatch: dispatch(step, frame); break;
    default: internal_fault("an instruction is the same with a device as without");
  }
}

void DeviceSteps::prepare_host(const Instruction& step, Frame& frame) {
  const std::vector<Register>& in = step.operands;
  if (step.opcode != Opcode::Launch) {
    run().prepare_read(*frame[in[1]].storage, range_of(frame, in[2], frame.integer(in[3]), step.type));
    return run().prepare_write(*frame[in[0]].storage, all_of(*frame[in[0]].storage));
  }
  const std::vector<Passing>& passing = placement_.plan().kernels[step.target].arguments;
  for (std::size_t k = 0; k < passing.size(); ++k) {
    if (passing[k] == Passing::Scalar) continue;
    const StorageRef& storage = frame[in[2 + k]].storage;
    if (passing[k] == Passing::WrittenStorage || (passing[k] == Passing::OwnedStorage && storage.is_writable())) {
      run().prepare_write(*storage, all_of(*storage));
    } else {
      run().prepare_read(*storage, all_of(*storage));
    }
  }
  // The kernel may trace, or never end, where the program has already failed.
  run().check();
}

void DeviceSteps::dispatch(const Instruction& step, Frame& frame) {
  const std::vector<Register>& in = step.operands;
  Dispatch dispatch{step.target, frame.integer(in[1]), frame.integer(in[2]), frame.integer(in[3]),
                    frame.integer(in[4])};
  if (dispatch.groups <= 0) return;
  const std::vector<Passing>& passing = placement_.plan().kernels[step.target].arguments;
  dispatch.arguments.reserve(passing.size());
  for (std::size_t k = 0; k < passing.size(); ++k) {
    Frame::Slot& slot = frame[in[5 + k]];
    dispatch.arguments.push_back({slot.bits, passing[k] == Passing::Scalar ? nullptr : &*slot.storage});
  }
  Usage& usage = usage_[step.target];
  usage.launches.fetch_add(1, std::memory_order_relaxed);
  const std::optional sample = placer_.before_dispatch(current_, step, frame);
  // Waiting for one piece would keep the other devices from theirs.
  const bool is_sampled = sample && !split_;
  const double seconds = run().dispatch(dispatch, is_timed_ || is_sampled);
  if (is_sampled && sample->correction->learn(seconds - sample->wait, sample->modelled_seconds)) placement_.revise();
  if (!is_timed_) return;
  record_launch(std::move(*describe_launch(placement_.plan(), step, frame)), seconds,
                model_of(placement_.device(current_).device().properties()), usage, log_);
}

}  // namespace weft::runtime
