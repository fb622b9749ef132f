#pragma once

#include <deque>
#include <map>

#include "runtime/forecast.hpp"

namespace weft::runtime {

/// Makes a Forecast. Storage is replaced by stand-ins, which have only a size, and are never moved or released.
class DryRun {
 public:
  /// The registers of one call, and which of them hold guesses.
  struct Registers {
    explicit Registers(const PlanFunction& called) : function(called), frame(called), is_guess(called.registers) {}

    const PlanFunction& function;
    Frame frame;
    std::vector<bool> is_guess;
    int resumed_at = -1;     ///< Loops around this instruction were entered before the dry run began.
    int left_loop_for = -1;  ///< The instruction after the loop that ended last.
  };

  explicit DryRun(const Outlook& outlook);

  /// For storage that exists.
  StorageRef stand_in_for(Storage& storage);
  /// Runs from an instruction to the function's Return, or as far as it can see. The results of the entry point are
  /// taken to be wanted on the host.
  Forecast finish(Registers& registers, int first);
  /// Runs a call of the entry point, and one more that stands for those that repeat it.
  Forecast run_calls(std::span<const Datum> arguments, const Repetition& repetition);

 private:
  struct StandIn : Storage {
    int array = 0;
  };
  /// What one way of running a step adds up to.
  struct Tally {
    Forecast::Visit visit;
    HostSeconds host;
    double host_best = 0;
    std::vector<double> seconds;  ///< By place.
    std::vector<int> kernels;
    double waits = 0;
    bool has_pieces = false;
  };

  // Scalars and control flow (dry_run.cpp).
  /// Runs the instructions from `first` until it comes to `end`. Returns the Return that it met instead, if any.
  const Instruction* run(Registers& registers, int first, int end);
  /// The storage of each result of the entry point. Empty if the dry run did not get that far.
  std::vector<StorageRef> results_of(Registers& registers, const Instruction* last) const;
  int branch(Registers& registers, int position);
  void repeat(Registers& registers, int start, int jump);
  void call(Registers& caller, const Instruction& step);
  void perform(Registers& registers, const Instruction& step);
  void guess_result(Registers& registers, Register result, ScalarType type) const;

  // Work and arrays (dry_run_steps.cpp).
  StorageRef new_array(double bytes, Forecast::Places places);
  static int array_in(Registers& registers, Register storage);
  int place(Registers& registers, int position);
  void add_choice(Registers& registers, const Instruction& place, const Tally& on_device, Tally on_host);
  void launch(Registers& registers, const Instruction& step);
  void dispatch(Registers& registers, const Instruction& step);
  void access(Registers& registers, const Instruction& step);
  void note(Forecast::Visit visit);
  /// The host reads the array, in this share of the runs at hand.
  void read_on_host(const StorageRef& storage, double share = 1);

  const Outlook& outlook_;
  Forecast forecast_;
  std::deque<StandIn> stand_ins_;
  std::map<const Storage*, int> existing_;
  Tally* tally_ = nullptr;  ///< Of the step under way.
  bool is_on_device_ = false;
  int hold_;
  int depth_ = 0;
  int instructions_left_;
  double repeats_ = 1;
  std::int64_t likely_size_ = 1;  ///< For an integer that only a kernel will know.
};

}  // namespace weft::runtime
