#include "runtime/host_times.hpp"

namespace weft::runtime {
namespace {

/// Only a launch shorter than this tries the way that seems slower, and only if that is at most kClose times slower.
constexpr double kShortLaunch = 1e-3;
constexpr double kClose = 2.5;
/// Within this factor, noise may have decided.
constexpr double kVeryClose = 1.5;

/// Launches in a row for as long as sleeping threads need to wake. They come ever more rarely, unless the race is
/// close.
bool is_trial(std::uint32_t launch, double seconds, bool is_very_close) {
  constexpr double kSecondsToWake = 200e-6;
  constexpr std::uint32_t kBurstsBetweenTrials = 32;
  const auto in_a_row = static_cast<std::uint32_t>(std::clamp(kSecondsToWake / seconds, 4.0, 64.0));
  const std::uint32_t burst = launch / std::bit_floor(in_a_row);
  if (is_very_close && burst % kBurstsBetweenTrials == kBurstsBetweenTrials / 2) return true;
  return std::has_single_bit(burst) && std::countr_zero(burst) % 2 == 1;
}

}  // namespace

HostSeconds HostTimes::modelled(const Instruction& step, Frame& frame) {
  std::call_once(has_models_, [&] {
    one_thread_ = &machine_.host_model(1);
    all_threads_ = &machine_.host_model(threads_.count());
  });
  const Cost cost = plan_.kernels[step.target].cost.evaluate(frame, step.operands);
  const double alone = one_thread_->predict(cost);
  return {alone, is_shareable(step, frame) ? all_threads_->predict(cost) : alone};
}

/// A way that was never measured is taken to be as far off as the other.
HostSeconds HostTimes::corrected(int kernel, HostSeconds seconds) {
  const Corrections& known = kernels_[kernel].corrections[seconds.one_thread];
  const double usual = usual_factor_.load(std::memory_order_relaxed);
  return {seconds.one_thread * known.one_thread.factor_or(known.all_threads.factor_or(usual)),
          seconds.all_threads * known.all_threads.factor_or(known.one_thread.factor_or(usual))};
}

HostSeconds HostTimes::predict(const Instruction& step, Frame& frame) {
  return corrected(step.target, modelled(step, frame));
}

HostSeconds HostTimes::latest(int kernel) {
  return corrected(kernel, {kernels_[kernel].one_thread, kernels_[kernel].all_threads});
}

HostTimes::Pick HostTimes::pick(const Instruction& step, Frame& frame, Watch* watch) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  KernelState& state = kernels_[step.target];
  const std::uint64_t fingerprint = plan_.kernels[step.target].cost.fingerprint(frame, step.operands);
  HostSeconds model{state.one_thread.load(kRelaxed), state.all_threads.load(kRelaxed)};
  if (state.fingerprint.load(kRelaxed) != fingerprint) {
    model = modelled(step, frame);
    state.one_thread.store(model.one_thread, kRelaxed);
    state.all_threads.store(model.all_threads, kRelaxed);
    state.fingerprint.store(fingerprint, kRelaxed);
  }
  if (!is_shareable(step, frame)) {
    state.was_shared.store(false, kRelaxed);
    return {};
  }

  const HostSeconds expected = corrected(step.target, model);
  if (watch != nullptr) {
    const double soon = watch->seconds.load(kRelaxed) + expected.best();
    if (soon >= watch->limit.load(kRelaxed)) watch->review(soon);
  }
  Corrections& known = state.corrections[model.one_thread];
  bool is_alone = expected.one_thread < expected.all_threads;
  const bool is_very_close = std::max(expected.one_thread, expected.all_threads) < kVeryClose * expected.best();
  if (expected.best() < kShortLaunch &&
      is_trial(known.launches.fetch_add(1, kRelaxed), expected.best(), is_very_close)) {
    const double other =
        is_alone ? std::min(model.all_threads, expected.all_threads) : std::min(model.one_thread, expected.one_thread);
    if (other < kClose * expected.best()) is_alone = !is_alone;
  }
  state.was_shared.store(!is_alone && threads() > 1, kRelaxed);
  Correction& correction = is_alone ? known.one_thread : known.all_threads;
  return {is_alone ? Threads(1) : threads_, &correction, is_alone ? model.one_thread : model.all_threads,
          correction.count_run()};
}

void HostTimes::run(const Pick& pick, const Instruction& step, Frame& frame, Watch* watch,
                    const std::function<void()>& work) {
  if (pick.correction == nullptr) return work();
  const double seconds = machine_.time({plan_.kernels[step.target], step.operands, frame, pick.threads.count()}, work);
  const bool is_due = pick.correction->is_due(pick.run);
  if (pick.run > 0 && pick.correction->learn(seconds, pick.modelled_seconds) && is_due) ++revision_;
  if (watch == nullptr) return;
  watch->seconds += seconds;
  watch->modelled_seconds += pick.modelled_seconds;
  ++watch->launches;
}

void HostTimes::expect(double factor) {
  const double change = factor / usual_factor_;
  if (change < Correction::kTolerance && change > 1 / Correction::kTolerance) return;
  usual_factor_ = factor;
  ++revision_;
}

}  // namespace weft::runtime
