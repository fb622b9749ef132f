// Prints the simulated figures of docs/placement.md.

#include <fmt/core.h>

#include "simulated_machine.hpp"

namespace weft::tests {
namespace {

constexpr std::int64_t kLarge = 1 << 24;

struct Case {
  const char* title;
  const char* entry;
  std::function<Data()> arguments;
};

/// "FIRST / WARM" in virtual milliseconds.
std::string simulate(const Case& one, int gpus, const char* device) {
  constexpr int kCallsToWarm = 50;
  SimulatedMachine machine(gpus);
  const Compiled program(stage(kSimulatedPrograms, one.entry), machine.options(device));
  const Data arguments = one.arguments();
  const double first = virtual_seconds(program, arguments);
  for (int call = 0; call < kCallsToWarm; ++call) virtual_seconds(program, arguments);
  return fmt::format("{:.4g} / {:.4g}", 1e3 * first, 1e3 * virtual_seconds(program, arguments));
}

/// Virtual milliseconds for a loop of the host program, which hands each result to the next call.
std::string simulate_host_loop(int calls, int gpus, const char* device) {
  SimulatedMachine machine(gpus);
  const Compiled saxpy(stage(kSimulatedPrograms, "saxpy"), machine.options(device));
  const auto loop = [&] {
    const double start = virtual_time();
    Data arguments{floats(kLarge), floats(kLarge)};
    for (int call = 0; call < calls; ++call) {
      Data next(1);
      saxpy->run(arguments, next);
      arguments[0] = next[0];
    }
    runtime::fetch(arguments[0]);
    return 1e3 * (virtual_time() - start);
  };
  const double first = loop();
  return fmt::format("{:.4g} / {:.4g}", first, loop());
}

void print_figures() {
  constexpr int kSteps = 1000;
  const runtime::Datum rounds = integer(TrueWork::kRounds);
  const Case loop{"1,000 steps on 2^24", "relax", [] { return Data{floats(kLarge), floats(kLarge), integer(kSteps)}; }};
  const Case heavy{"Heavy map on 2^27", "heavy", [&] { return Data{floats(8 * kLarge), rounds}; }};
  const Case cases[] = {{"20 steps on 2^17", "relax",
                         [] {
                           return Data{floats(1 << 17), floats(1 << 17), integer(20)};
                         }},
                        {"Saxpy on 2^24", "saxpy",
                         [] {
                           return Data{floats(kLarge), floats(kLarge)};
                         }},
                        loop,
                        {"Heavy map on 2^22, saxpy on 2^26", "mixed",
                         [&] {
                           return Data{floats(1 << 22), floats(4 * kLarge), floats(4 * kLarge), rounds};
                         }},
                        heavy};
  fmt::print("Simulated milliseconds, first call / warm call\n\n| Program | CPU | GPU | `auto` | `auto`, 3 GPUs |\n");
  fmt::print("|---|---|---|---|---|\n");
  for (const Case& one : cases) {
    fmt::print("| {} | {} | {} | {} | {} |\n", one.title, simulate(one, 0, "auto"), simulate(one, 1, "cuda:0"),
               simulate(one, 1, "auto"), simulate(one, 3, "auto"));
  }
  fmt::print("| 1,000 calls of saxpy on 2^24, each on the last result | {} | {} | {} | {} |\n",
             simulate_host_loop(kSteps, 0, "auto"), simulate_host_loop(kSteps, 1, "cuda:0"),
             simulate_host_loop(kSteps, 1, "auto"), simulate_host_loop(kSteps, 3, "auto"));
}

}  // namespace
}  // namespace weft::tests

int main() { weft::tests::print_figures(); }
