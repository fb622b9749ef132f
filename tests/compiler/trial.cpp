#include "trial.hpp"

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <set>

#include "runtime/pool.hpp"
#include "support/lists.hpp"

namespace weft::tests {

namespace {

using runtime::Datum;
using std::string;

/// In seconds of processor time, and for a deadlock in seconds of the clock.
constexpr int kInterpreterLimit = 3;
constexpr int kCpuLimit = 20;
constexpr int kSimulatorLimit = 200;
constexpr int kWaitingLimit = 600;

Scalar draw(Dice& dice, ScalarType type, int style, bool rounds) {
  if (type == ScalarType::Bool) return Scalar::of_bool(style == 0 ? !dice.one_in(20) : dice.one_in(2));
  if (is_float(type)) return Scalar::of_float(type, (dice.below(15) - 7) * (rounds ? 0.37 : 1));
  if (style == 0) return Scalar::of_int(type, static_cast<std::int64_t>(dice.bits()));
  if (style == 1 && dice.one_in(4)) return dice.one_in(2) ? Scalar::least(type) : Scalar::greatest(type);
  return Scalar::of_int(type, style == 2 ? 1 + dice.below(100) : dice.below(12) - 2);
}

Datum copy_of(const Datum& datum) {
  if (datum.rank == 0) return datum;
  Datum copy = allocate_array(datum.element(), {datum.shape().begin(), datum.shape().end()});
  std::copy_n(datum.data(), bytes_of(datum), copy.data());
  return copy;
}

/// A read-only copy, up against a page that cannot be read. It lasts as long as the process.
Datum fenced(Datum datum, bool at_end) {
  if (datum.rank == 0) return datum;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t bytes = bytes_of(datum);
  const std::size_t room = (bytes + page - 1) / page * page;
  auto* inside = static_cast<char*>(mmap(nullptr, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  inside += page;
  char* data = at_end ? inside + room - bytes : inside;
  mprotect(inside, room, PROT_READ | PROT_WRITE);
  std::memcpy(data, datum.data(), bytes);
  mprotect(inside, room, PROT_READ);
  datum.storage = runtime::borrow(data, bytes);
  return datum;
}

struct Outcome {
  Data results;
  string error;
};

Outcome outcome_of(const Sample::Runner& program, const Data& arguments) {
  try {
    return {program(arguments)};
  } catch (const Error& error) {
    const string message = error.what();
    return {{}, message.substr(0, message.find('\n'))};
  }
}

/// Ends the process, with a signal that tells the two limits apart.
void limit_time(const Sample& sample, bool interpreting) {
  const int compiled_limit = sample.options.device.starts_with("opencl") ? kSimulatorLimit : kCpuLimit;
  const itimerval off{};
  const itimerval limit{{}, {interpreting ? kInterpreterLimit : compiled_limit, 0}};
  setitimer(ITIMER_VIRTUAL, interpreting ? &limit : &off, nullptr);
  setitimer(ITIMER_PROF, interpreting ? &off : &limit, nullptr);
}

Finding compare_run(const Sample& sample, const Sizes& sizes, const Compiled& reference,
                    const Sample::Runner& compiled) {
  runtime::reset_pool_statistics();
  const Data original = arguments_for(sample, sizes);
  Data arguments = mapped(original, copy_of);
  limit_time(sample, !sample.rounds);
  const Outcome expected = outcome_of(std::cref(reference), original);
  limit_time(sample, false);
  if (const std::uint64_t placement = (sample.seed + sizes[1]) % 4; placement != 0) {
    for (Datum& argument : arguments) argument = fenced(argument, placement > 1);
  }
  runtime::reset_pool_statistics({.guard = static_cast<runtime::PoolTrial::Guard>((sample.seed + sizes[0]) % 3)});
  {
    const Outcome actual = outcome_of(compiled, arguments);
    if (expected.error.empty() && !actual.error.empty()) return {Verdict::FalseError, actual.error};
    if (!expected.error.empty() && actual.error.empty() && !sample.may_drop_errors) {
      return {Verdict::MissedError, expected.error};
    }
    if (const string wrong = difference(expected.results, actual.results); !wrong.empty()) {
      return {Verdict::WrongValue, wrong};
    }
  }
  if (const std::int64_t bytes = runtime::pool_statistics().live_bytes; bytes != 0) {
    return {Verdict::Leak, std::to_string(bytes) + " bytes " + expected.error};
  }
  if (const string changed = difference(original, arguments); !changed.empty()) return {Verdict::ChangedInput, changed};
  return {expected.error.empty() ? Verdict::Agrees : Verdict::FailsAlike};
}

Sample::Runner runner_for(const Sample& sample, const ir::Module& module) {
  if (sample.runner) return sample.runner(module, sample.options);
  const auto program =
      std::make_shared<Compiled>(sample.flattened ? for_devices(module, true) : module, sample.options);
  return [program](const Data& arguments) { return (*program)(arguments); };
}

Finding compare(const Sample& sample) {
  Verdict refusal = Verdict::Rejected;
  try {
    limit_time(sample, false);
    const ir::Module module = stage(source_of(sample));
    refusal = Verdict::InternalFault;
    compile::Options alone = sample.options;
    alone.threads = 1;
    alone.device = sample.rounds ? "cpu" : "interp";
    const Compiled reference(module, alone);
    const Sample::Runner compiled = runner_for(sample, module);
    Finding overall{Verdict::FailsAlike};
    for (const Sizes& sizes : sample.runs) {
      Finding finding = compare_run(sample, sizes, reference, compiled);
      if (is_fault(finding.verdict)) return finding;
      if (finding.verdict == Verdict::Agrees) overall = finding;
    }
    return overall;
  } catch (const Error& error) {
    return {refusal, error.what()};
  } catch (const std::exception& fault) {
    return {Verdict::InternalFault, string(fault.what()).substr(0, 2000)};
  }
}

/// Done before forking, so that no trial has to do it again. It starts no thread.
void start_llvm(int vector_bits) {
  static std::set<int> started;
  if (!started.insert(vector_bits).second) return;
  const Compiled doubled("def main(x: i64[_]) = 2 * x", {.device = "cpu", .threads = 1, .vector_bits = vector_bits});
  doubled({sawtooth({1})});
}

}  // namespace

Data arguments_for(const Sample& sample, const Sizes& sizes) {
  Data arguments;
  for (const std::int64_t size : sizes) arguments.push_back({Scalar::of_int(ScalarType::I64, size)});
  for (const Variable& input : used_inputs(sample)) {
    // Seeded by name, so that an input stays the same when shrinking removes another.
    Dice dice(sample.seed * 1000 + std::stoi(input.name.substr(2)) + sizes[0] % 2 * 500);
    const int style = dice.below(4);
    const ScalarType element = input.type.element;
    std::vector<std::int64_t> shape;
    for (const Extent& extent : input.type.extents) {
      const std::size_t which = kSizeNames.find(extent.text);
      shape.push_back(which < sizes.size() ? sizes[which] : extent.most);
    }
    const Datum& datum = arguments.emplace_back(shape.empty() ? Datum{draw(dice, element, style, sample.rounds)}
                                                              : allocate_array(element, shape));
    if (shape.empty()) continue;
    for (std::byte *at = datum.data(), *end = at + bytes_of(datum); at != end; at += byte_size(element)) {
      draw(dice, element, style, sample.rounds).store(at);
    }
  }
  return arguments;
}

Finding try_sample(const Sample& sample) {
  start_llvm(sample.options.vector_bits);
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) return {Verdict::Crash, "cannot start a process"};
  if (child == 0) {
    alarm(kWaitingLimit);
    const Finding finding = compare(sample);
    const string report = static_cast<char>(finding.verdict) + finding.details;
    _exit(write(ends[1], report.data(), report.size()) < 0 ? 1 : 0);
  }
  close(ends[1]);
  string report;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    report.append(buffer.data(), count);
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (!report.empty()) return {static_cast<Verdict>(report[0]), report.substr(1)};
  if (!WIFSIGNALED(status)) return {Verdict::Crash, "exit status " + std::to_string(WEXITSTATUS(status))};
  return {WTERMSIG(status) == SIGVTALRM ? Verdict::TooSlow : Verdict::Crash, strsignal(WTERMSIG(status))};
}

}  // namespace weft::tests
