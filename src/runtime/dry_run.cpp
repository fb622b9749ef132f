// Scalars and control flow.

#include "runtime/dry_run.hpp"

#include "runtime/compute.hpp"
#include "runtime/placement.hpp"
#include "support/lists.hpp"

namespace weft::runtime {
namespace {

// How far it looks.
constexpr int kMostInstructions = 1 << 16;
constexpr std::size_t kMostVisits = 1 << 10;
constexpr int kDeepestCall = 24;
/// A loop that is no For runs trip by trip while its condition is known, as when a size is halved, up to this many.
constexpr int kMostPlainTrips = 32;

/// Whether the instructions from `start` to `jump` are a For: the test of a counter first, and its increment last.
bool is_counted(const std::vector<Instruction>& code, int start, int jump) {
  const Instruction& test = code[start];
  const Instruction& increment = code[jump - 1];
  return test.opcode == Opcode::Compute && test.op == ScalarOp::Lt && increment.opcode == Opcode::Compute &&
         increment.results[0] == test.operands[0] && increment.operands[0] == test.operands[0];
}

bool is_back_edge(const std::vector<Instruction>& code, int position) {
  return code[position].opcode == Opcode::Jump && code[position].target <= position;
}

}  // namespace

DryRun::DryRun(const Outlook& outlook) : outlook_(outlook), hold_(kAnywhere), instructions_left_(kMostInstructions) {}

Forecast DryRun::finish(Registers& registers, int first) {
  for (const StorageRef& result : results_of(registers, run(registers, first, -1))) read_on_host(result);
  return std::move(forecast_);
}

Forecast DryRun::run_calls(std::span<const Datum> arguments, const Repetition& repetition) {
  std::vector<StorageRef> results;
  const auto call_entry = [&](const auto& storage_of) {
    Registers registers(outlook_.plan.functions.front());
    registers.frame.pass(arguments, storage_of);
    results = results_of(registers, run(registers, 0, -1));
    for (int k = 0; k < std::ssize(results); ++k)
      read_on_host(results[k], contains(repetition.sources, k) ? repetition.read_share : 1);
  };
  call_entry([&](const Datum& array) { return stand_in_for(*array.storage); });
  if (repetition.calls == 0 || results.empty()) return std::move(forecast_);

  repeats_ = repetition.calls;
  forecast_.calls += repetition.calls;
  call_entry([&](const Datum& array) {
    const int source = repetition.sources[&array - arguments.data()];
    if (source >= 0) return results[source];
    StorageRef same = stand_in_for(*array.storage);
    if (source == Repetition::kKept) return same;
    const Forecast::Array like = forecast_.arrays[existing_.at(&*array.storage)];
    return new_array(like.bytes, like.places);
  });
  return std::move(forecast_);
}

std::vector<StorageRef> DryRun::results_of(Registers& registers, const Instruction* last) const {
  std::vector<StorageRef> results;
  if (last == nullptr || &registers.function != &outlook_.plan.functions.front()) return results;
  std::size_t position = 0;
  for (const ResultType& type : outlook_.plan.results) {
    results.push_back(registers.frame[last->operands[position]].storage);
    position += type.rank > 0 ? 2 + type.rank : 1;
  }
  return results;
}

const Instruction* DryRun::run(Registers& registers, int first, int end) {
  const std::vector<Instruction>& code = registers.function.instructions;
  for (int position = first; end < 0 || position < end;) {
    if (--instructions_left_ < 0 || forecast_.visits.size() >= kMostVisits) return nullptr;
    const Instruction& step = code[position];
    if (step.opcode == Opcode::Return) return &step;
    if (is_back_edge(code, position)) {
      repeat(registers, step.target, position);
      ++position;
    } else if (step.opcode == Opcode::Jump) {
      position = step.target;
    } else if (step.opcode == Opcode::JumpIfNot) {
      position = branch(registers, position);
    } else if (step.opcode == Opcode::Place) {
      position = place(registers, position);
    } else {
      perform(registers, step);
      ++position;
    }
  }
  return nullptr;
}

/// Where the data decides, a loop goes on and an If takes its longer branch.
int DryRun::branch(Registers& registers, int position) {
  const std::vector<Instruction>& code = registers.function.instructions;
  const int otherwise = code[position].target;
  const Register condition = code[position].operands[0];
  const bool is_loop = is_back_edge(code, otherwise - 1);
  if (!registers.is_guess[condition]) {
    if (registers.frame[condition].bits != 0) return position + 1;
    if (is_loop) registers.left_loop_for = otherwise;
    return otherwise;
  }
  if (is_loop) return position + 1;
  const int end = code[otherwise - 1].target;
  const auto [first, last] =
      otherwise - position > end - otherwise + 1 ? std::pair(position + 1, otherwise - 1) : std::pair(otherwise, end);
  run(registers, first, last);
  // A branch ends by moving its values to where the other leaves its own.
  for (int move = last - 1; move >= first && code[move].opcode == Opcode::Move; --move) {
    const Register merged = code[move].results[0];
    registers.is_guess[merged] = !registers.frame[merged].storage;
  }
  return end;
}

/// After a loop's first trip: runs one more, which stands for the rest.
void DryRun::repeat(Registers& registers, int start, int jump) {
  const std::vector<Instruction>& code = registers.function.instructions;
  const auto trip = [&](double times) {
    const double outer = std::exchange(repeats_, repeats_ * times);
    registers.left_loop_for = -1;
    run(registers, start, jump);
    repeats_ = outer;
    return registers.left_loop_for != jump + 1;
  };
  // What is moved once, in the first whole trip, must not count for every trip.
  if (start <= registers.resumed_at && registers.resumed_at < jump && !trip(1)) return;

  const std::vector<Register>& test = code[start].operands;
  const bool has_counter = is_counted(code, start, jump);
  if (has_counter && !registers.is_guess[test[0]] && !registers.is_guess[test[1]]) {
    const std::int64_t counter = registers.frame.integer(test[0]);
    const std::int64_t stride = registers.frame.integer(code[jump - 1].operands[1]);
    if (counter >= registers.frame.integer(test[1])) return;
    const std::int64_t left = (registers.frame.integer(test[1]) - counter - 1) / stride + 1;
    // The middle trip is the average one, if the work grows with the counter.
    registers.frame[test[0]].bits = counter + (left - 1) / 2 * stride;
    trip(static_cast<double>(left));
    return;
  }
  const auto is_exit = [&](const Instruction& step) {
    return step.opcode == Opcode::JumpIfNot && step.target == jump + 1;
  };
  const Register goes_on = std::find_if(code.begin() + start, code.end(), is_exit)->operands[0];
  for (int trips = 0; trips < kMostPlainTrips && !has_counter && !registers.is_guess[goes_on]; ++trips) {
    if (!trip(1)) return;
  }
  forecast_.guesses_trips = true;
  trip(outlook_.trips);
}

void DryRun::call(Registers& caller, const Instruction& step) {
  Registers callee(outlook_.plan.functions[step.target]);
  const auto pass = [](Registers& to, Register target, Registers& from, Register source) {
    to.frame[target] = from.frame[source];
    to.is_guess[target] = from.is_guess[source];
  };
  for (std::size_t k = 0; k < step.operands.size(); ++k)
    pass(callee, static_cast<Register>(k), caller, step.operands[k]);
  const int outer = hold_;
  if (outlook_.placement != nullptr) hold_ = outlook_.placement->hold_of(step, outer);
  const Instruction* const last = ++depth_ <= kDeepestCall ? run(callee, 0, -1) : nullptr;
  --depth_;
  hold_ = outer;
  if (last == nullptr) instructions_left_ = 0;
  for (std::size_t k = 0; last != nullptr && k < step.results.size(); ++k)
    pass(caller, step.results[k], callee, last->operands[k]);
}

void DryRun::guess_result(Registers& registers, Register result, ScalarType type) const {
  registers.frame[result].bits = type == ScalarType::I64 ? likely_size_ : 0;
  registers.is_guess[result] = true;
}

void DryRun::perform(Registers& registers, const Instruction& step) {
  Frame& frame = registers.frame;
  const std::vector<Register>& in = step.operands;
  const auto give = [&](std::uint64_t bits, StorageRef storage = {}) {
    frame[step.results[0]] = {bits, std::move(storage)};
    registers.is_guess[step.results[0]] = std::ranges::any_of(in, [&](Register x) { return registers.is_guess[x]; });
  };
  switch (step.opcode) {
    case Opcode::Compute: return give(compute(step, frame));
    case Opcode::Move:
    case Opcode::Retain:
    case Opcode::OpenWindow: return give(frame[in[0]].bits, frame[in[0]].storage);
    case Opcode::Check:
      if (!registers.is_guess[in[0]] && frame[in[0]].bits == 0 && repeats_ == 1) instructions_left_ = 0;
      return;
    case Opcode::Allocate: {
      double bytes = byte_size(step.type);
      for (const Register size : in) bytes *= static_cast<double>(frame.integer(size));
      give(0, new_array(bytes, 0));
      registers.is_guess[step.results[0]] = false;
      return;
    }
    case Opcode::IsUnique: return give(1);
    case Opcode::Threads: return give(outlook_.host.threads());
    case Opcode::Extent: return give(frame[in[0]].storage->size / byte_size(step.type));
    case Opcode::GroupSize: return give(outlook_.placement->device(kFirstDevice).group_size_in(step.target));
    case Opcode::PieceLength: tally_->has_pieces = true; return give(frame[in[1]].bits);
    case Opcode::Call: return call(registers, step);
    case Opcode::Launch:
    case Opcode::Sort:
    case Opcode::SortOrder: return launch(registers, step);
    case Opcode::Dispatch: return dispatch(registers, step);
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::Copy: return access(registers, step);
    default: return;
  }
}

}  // namespace weft::runtime
