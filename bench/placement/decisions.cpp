#include "decisions.hpp"

#include <set>

#include "compile/compiled_program.hpp"
#include "compile/devices.hpp"
#include "support/lists.hpp"

namespace weft::bench {
namespace {

using runtime::Machine;

template <class Work>
double seconds_for(int repeats, const Work& work) {
  std::vector<double> times(5);
  for (double& time : times) {
    const double start = runtime::clock_seconds();
    for (int k = 0; k < repeats; ++k) work();
    time = (runtime::clock_seconds() - start) / repeats;
  }
  return tuning::median(times);
}

/// This machine, but before a kernel first runs it repeats the decision about it.
class Observer : public Machine {
 public:
  explicit Observer(DecisionTimes& times) : times_(times) {}

  runtime::Device& find(const std::string& name, const SitePtr& site, std::string_view origin) override {
    return real_.find(name, site, origin);
  }
  std::vector<runtime::Device*> candidates() override { return {}; }
  const runtime::Model& host_model(int threads) override { return real_.host_model(threads); }
  const runtime::Model& device_model(const runtime::Device& device) override { return real_.device_model(device); }
  void warn(const drivers::DeviceError& failure) override { real_.warn(failure); }

  double time(const runtime::HostLaunch& launch, const std::function<void()>& work) override {
    if (seen_.insert(&launch.kernel).second) repeat_decision(launch);
    return real_.time(launch, work);
  }

 private:
  void repeat_decision(const runtime::HostLaunch& launch) {
    constexpr int kRepeats = 200;
    const runtime::Plan plan{.kernels = {launch.kernel}};
    const runtime::Instruction step{.opcode = runtime::Opcode::Launch,
                                    .operands = {launch.operands.begin(), launch.operands.end()}};
    runtime::HostTimes host(plan, real_, runtime::Threads(runtime::Threads::available()));
    const auto decide = [&] { host.run(host.pick(step, launch.frame, nullptr), step, launch.frame, nullptr, [] {}); };
    times_.same_sizes.push_back(seconds_for(kRepeats, decide));
    std::uint64_t& count = launch.frame[step.operands[0]].bits;
    const std::uint64_t true_count = count;
    times_.new_sizes.push_back(seconds_for(kRepeats, [&] {
      ++count;
      decide();
    }));
    count = true_count;
  }

  DecisionTimes& times_;
  Machine& real_ = compile::this_machine();
  std::set<const runtime::KernelSignature*> seen_;
};

}  // namespace

void DecisionTimes::measure(const text::Script& script, const tuning::Data& inputs,
                            const std::vector<std::string>& devices) {
  Observer machine(*this);
  const compile::Options options{.device = "auto", .machine = &machine};
  tuning::Trial(script, "main", options).run(inputs);
  if (devices.empty()) return;

  const compile::CompiledProgram program(
      script.stage(script.entry("main")).module, compile::for_devices(compile::resolve(options)),
      mapped(devices, [&](const std::string& name) { return &machine.find(name, nullptr, ""); }));
  runtime::Placement& placement = *program.executor().placement();
  look_ahead.push_back(seconds_for(1, [&] {
    placement.revise();
    placement.schedule_call(inputs);
  }));
  known_call.push_back(seconds_for(200, [&] { placement.schedule_call(inputs); }));
}

}  // namespace weft::bench
