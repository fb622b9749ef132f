#include "random_programs.hpp"

#include <gtest/gtest.h>

#include <chrono>

namespace weft::tests {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace

std::string report_on(const Sample& sample) {
  constexpr std::array kVerdicts{"agrees",        "fails alike",    "too slow",     "rejected",
                                 "wrong value",   "false error",    "missed error", "leak",
                                 "changed input", "internal fault", "crash"};
  const Finding finding = try_sample(sample);
  const compile::Options& options = sample.options;
  std::ostringstream text;
  text << "seed " << sample.seed << ": " << kVerdicts.at(static_cast<int>(finding.verdict)) << ": " << finding.details
       << "\n"
       << source_of(sample) << "arguments:";
  for (const runtime::Datum& argument : arguments_for(sample, sample.runs[0])) text << " " << to_string(argument);
  text << "\nthreads " << options.threads << ", vector bits " << options.vector_bits
       << (options.math == Math::Strict ? ", strict" : "");
  for (const std::string& pass : options.disabled_passes) text << ", without " << pass;
  return text.str();
}

void try_random_programs(const std::function<void(Sample&)>& adjust, std::uint64_t usual_count) {
  const std::uint64_t first = setting("WEFT_RANDOM_SEED", 1);
  const std::uint64_t most = setting("WEFT_RANDOM_PROGRAMS", usual_count);
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::seconds(setting("WEFT_RANDOM_SECONDS", 1'000'000));
  std::uint64_t count = 0;
  std::uint64_t agreeing = 0;
  for (; count < most && Clock::now() < end; ++count) {
    Sample sample = generate_sample(first + count);
    adjust(sample);
    const Verdict verdict = try_sample(sample).verdict;
    agreeing += verdict == Verdict::Agrees ? 1 : 0;
    if (!is_fault(verdict)) continue;
    ADD_FAILURE() << report_on(verdict == Verdict::Rejected ? sample : shrink(sample, verdict));
  }
  EXPECT_GE(agreeing, count * 3 / 4) << "too few programs gave values to compare";
  std::cout << agreeing << " of " << count << " programs gave values, and the same ones\n";
}

}  // namespace weft::tests
