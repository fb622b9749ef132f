// Work, and the arrays that it uses.

#include "runtime/dry_run.hpp"
#include "runtime/placement.hpp"
#include "support/lists.hpp"

namespace weft::runtime {

using Visit = Forecast::Visit;

StorageRef DryRun::new_array(double bytes, Forecast::Places places) {
  StandIn& stand_in = stand_ins_.emplace_back();
  stand_in.size = static_cast<std::size_t>(std::clamp(bytes, 0.0, 0x1p62));
  stand_in.array = static_cast<int>(forecast_.arrays.size());
  stand_in.references = 2;  // One is never given up, so it never reaches the pool.
  forecast_.arrays.push_back({static_cast<double>(stand_in.size), places});
  return StorageRef(&stand_in);
}

StorageRef DryRun::stand_in_for(Storage& storage) {
  const auto [entry, is_new] = existing_.try_emplace(&storage, static_cast<int>(stand_ins_.size()));
  if (is_new) {
    return new_array(static_cast<double>(storage.size),
                     outlook_.placement != nullptr ? outlook_.placement->places_of(storage) : bit_of(kHost));
  }
  ++stand_ins_[entry->second].references;
  return StorageRef(&stand_ins_[entry->second]);
}

int DryRun::array_in(Registers& registers, Register storage) {
  return static_cast<const StandIn&>(*registers.frame[storage].storage).array;
}

/// Within a step, only its way on the host tells what it reads and writes.
void DryRun::note(Visit visit) {
  if (is_on_device_ || outlook_.placement == nullptr) return;
  if (tally_ == nullptr) {
    visit.repeats = repeats_;
    return forecast_.visits.push_back(std::move(visit));
  }
  const auto add = [](std::vector<int>& list, const std::vector<int>& more) {
    for (const int array : more) {
      if (!contains(list, array)) list.push_back(array);
    }
  };
  add(tally_->visit.reads, visit.reads);
  add(tally_->visit.writes, visit.writes);
}

void DryRun::read_on_host(const StorageRef& storage, double share) {
  if (!storage || outlook_.placement == nullptr) return;
  const int array = static_cast<const StandIn&>(*storage).array;
  // A call waits for its devices, even if nothing is read.
  if (share < 1) forecast_.visits.push_back({.kind = Visit::Kind::Peek, .repeats = repeats_, .reads = {array}});
  if (share > 0) forecast_.visits.push_back({.repeats = share * repeats_, .reads = {array}});
}

void DryRun::access(Registers& registers, const Instruction& step) {
  const int array = array_in(registers, step.operands[0]);
  if (step.opcode == Opcode::Load) {
    guess_result(registers, step.results[0], step.type);
    if (is_on_device_) tally_->waits += repeats_;
    note({.kind = Visit::Kind::Peek, .reads = {array}});
  } else if (step.opcode == Opcode::Copy) {
    note({.kind = Visit::Kind::Copy, .reads = {array_in(registers, step.operands[2])}, .writes = {array}});
  } else if (tally_ != nullptr) {
    note({.writes = {array}});
  }
}

void DryRun::launch(Registers& registers, const Instruction& step) {
  const HostSeconds seconds = outlook_.host.predict(step, registers.frame);
  if (is_shareable(step, registers.frame)) forecast_.shareable_launches += repeats_;
  if (tally_ == nullptr) {
    forecast_.host_only_seconds += repeats_ * seconds.best();
  } else {
    tally_->host.one_thread += repeats_ * seconds.one_thread;
    tally_->host.all_threads += repeats_ * seconds.all_threads;
    tally_->host_best += repeats_ * seconds.best();
  }
  const std::vector<Register>& in = step.operands;
  if (step.opcode != Opcode::Launch)
    return note({.reads = {array_in(registers, in[1])}, .writes = {array_in(registers, in[0])}});

  const KernelSignature& signature = outlook_.plan.kernels[step.target];
  Visit visit;
  double largest = 0;
  for (std::size_t k = 0; k < signature.arguments.size(); ++k) {
    if (signature.arguments[k] == Passing::Scalar) continue;
    visit.reads.push_back(array_in(registers, in[2 + k]));
    largest = std::max(largest, forecast_.arrays[visit.reads.back()].bytes);
    if (signature.arguments[k] == Passing::WrittenStorage) visit.writes.push_back(visit.reads.back());
  }
  if (step.results.empty()) likely_size_ = std::max<std::int64_t>(registers.frame.integer(in[0]) / 2, 1);
  for (std::size_t k = 0; k < step.results.size(); ++k) {
    guess_result(registers, step.results[k], ScalarType::I64);
    if (signature.results[k] == Passing::Scalar) continue;
    registers.frame[step.results[k]].storage = new_array(largest, 0);
    registers.is_guess[step.results[k]] = false;
    visit.writes.push_back(array_in(registers, step.results[k]));
  }
  note(std::move(visit));
}

void DryRun::dispatch(Registers& registers, const Instruction& step) {
  if (registers.frame.integer(step.operands[1]) <= 0) return;
  const KernelSignature& signature = outlook_.plan.kernels[step.target];
  const Cost cost = signature.cost.evaluate(registers.frame, step.operands);
  Placement& placement = *outlook_.placement;
  for (int place = kFirstDevice; place < placement.several(); ++place)
    tally_->seconds[place] += repeats_ * placement.predict(place, step.target, cost);
  if (signature.allocates) tally_->waits += repeats_;
  if (!contains(tally_->kernels, step.target)) tally_->kernels.push_back(step.target);
}

/// Runs both ways of the step, the host's last, and returns where they meet.
int DryRun::place(Registers& registers, int position) {
  const std::vector<Instruction>& code = registers.function.instructions;
  const Instruction& step = code[position];
  int test = position + 1;
  while (code[test].opcode != Opcode::JumpIfNot) perform(registers, code[test++]);
  const int on_host = code[test].target;
  const int end = code[on_host - 1].target;
  registers.frame[step.results[0]].bits = kOnOneDevice;
  registers.is_guess[step.results[0]] = false;

  Tally device_way{.seconds = std::vector<double>(outlook_.placement->several() + 1)};
  Tally host_way;
  tally_ = &device_way;
  is_on_device_ = true;
  run(registers, test + 1, on_host - 1);
  tally_ = &host_way;
  is_on_device_ = false;
  run(registers, on_host, end);
  tally_ = nullptr;
  add_choice(registers, step, device_way, std::move(host_way));
  return end;
}

void DryRun::add_choice(Registers& registers, const Instruction& place, const Tally& on_device, Tally on_host) {
  Placement& placement = *outlook_.placement;
  const int several = placement.several();
  const int key = choice_key(place, registers.frame);
  auto choice = std::ranges::find(forecast_.choices, key, &Forecast::Choice::key);
  if (choice == forecast_.choices.end()) {
    choice = forecast_.choices.insert(choice, {.key = key,
                                               .step = place.target,
                                               .seconds = std::vector<double>(several + 1),
                                               .piecewise = std::vector<double>(several),
                                               .builds = std::vector<int>(several)});
  }
  const auto bytes_of = [&](const std::vector<int>& arrays) {
    double bytes = 0;
    for (const int array : arrays) bytes += forecast_.arrays[array].bytes;
    return bytes;
  };
  const double staying = registers.frame.real(place.operands[0]);
  const double largest = registers.frame.real(place.operands[1]);
  const double all = registers.frame.real(place.operands[2]);
  const double written = bytes_of(on_host.visit.writes);
  const double streamed_in = std::max(all - staying - written, 0.0);

  const bool is_refused =
      hold_ >= kFirstDevice && placement.device(hold_).objection_to(place.target, staying, largest) != Refusal::None;
  const int held = is_refused ? kHost : hold_;
  double joint_speed = 0;
  double joint_overhead = 0;
  Forecast::Places sharing = 0;
  for (int each = kFirstDevice; each < several; ++each) {
    const DeviceProgram& device = placement.device(each);
    const bool may_run = held == kAnywhere ? placement.is_candidate(each) : held == each;
    if (!may_run || device.objection_to(place.target, staying, largest) != Refusal::None) {
      choice->seconds[each] = kNever;
      continue;
    }
    const Model& model = placement.model(each);
    const double kernels = on_device.seconds[each] + on_device.waits * model.wait;
    const double piece_by_piece = kernels + repeats_ * model.upload.seconds(streamed_in);
    const double around = repeats_ * (model.upload.seconds(staying) + model.download.seconds(written));
    const bool fits = device.device().can_hold(all, largest);
    choice->seconds[each] += fits ? kernels : piece_by_piece + around;
    if (!fits) choice->passing |= bit_of(each);
    const auto is_new = [&](int kernel) { return !device.is_built(kernel); };
    choice->builds[each] =
        std::max(choice->builds[each], static_cast<int>(std::ranges::count_if(on_device.kernels, is_new)));
    // All pieces are launched with the same size of group.
    if (!fits || (sharing != 0 && device.group_size_in(place.target) !=
                                      placement.device(std::countr_zero(sharing)).group_size_in(place.target)))
      continue;
    sharing |= bit_of(each);
    choice->piecewise[each] += piece_by_piece;
    joint_speed += 1 / piece_by_piece;
    const double each_piece = model.launch + model.upload.latency + model.download.latency + model.wait;
    joint_overhead = std::max(joint_overhead, around + repeats_ * kPiecesPerDevice * each_piece);
  }
  const bool may_split = on_device.has_pieces && std::popcount(sharing) > 1;
  choice->seconds[several] += may_split ? 1 / joint_speed + joint_overhead : kNever;
  choice->sharing = sharing;
  choice->passing |= bit_of(several);
  choice->seconds[kHost] += held == kAnywhere || held == kHost ? on_host.host_best : kNever;
  choice->one_thread += on_host.host.one_thread;
  choice->all_threads += on_host.host.all_threads;
  choice->runs += repeats_;
  forecast_.steps += repeats_;
  on_host.visit.choice = static_cast<int>(choice - forecast_.choices.begin());
  note(std::move(on_host.visit));
}

}  // namespace weft::runtime
