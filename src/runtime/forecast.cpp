#include "runtime/forecast.hpp"

#include "runtime/dry_run.hpp"

namespace weft::runtime {

int choice_key(const Instruction& place, Frame& frame) {
  constexpr int kSizeClasses = 64;
  const auto bytes = static_cast<std::uint64_t>(std::clamp(frame.real(place.operands[2]), 0.0, 0x1p62));
  return place.target * kSizeClasses + static_cast<int>(std::bit_width(bytes));
}

Forecast forecast_call(const Outlook& outlook, std::span<const Datum> arguments, const Repetition& repetition) {
  return DryRun(outlook).run_calls(arguments, repetition);
}

Forecast forecast_rest(const Outlook& outlook, const PlanFunction& function, const Instruction& next, Frame& frame) {
  DryRun run(outlook);
  DryRun::Registers registers(function);
  for (Register each = 0; each < function.registers; ++each) {
    const Frame::Slot& slot = frame[each];
    registers.frame[each] = {slot.bits, slot.storage ? run.stand_in_for(*slot.storage) : StorageRef()};
  }
  registers.resumed_at = static_cast<int>(&next - function.instructions.data());
  return run.finish(registers, registers.resumed_at);
}

}  // namespace weft::runtime
