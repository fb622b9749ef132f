#pragma once

#include "harness.hpp"
#include "sample.hpp"

namespace weft::tests {

enum class Verdict : std::uint8_t {
  Agrees,
  FailsAlike,  ///< In every run, so no values were compared.
  TooSlow,     ///< For the interpreter, so nothing is known.
  Rejected,    ///< By the front end.
  WrongValue,
  FalseError,
  MissedError,
  Leak,
  ChangedInput,
  InternalFault,
  Crash,
};

inline bool is_fault(Verdict verdict) { return verdict >= Verdict::Rejected; }

struct Finding {
  Verdict verdict = Verdict::Agrees;
  std::string details;
};

Data arguments_for(const Sample& sample, const Sizes& sizes);

/// Compares the CPU with the interpreter in a process of its own, so that a crash or a hang is a finding like another.
/// The calling process must not have started any threads.
Finding try_sample(const Sample& sample);

/// A smaller sample that has the same verdict.
Sample shrink(Sample sample, Verdict verdict);

}  // namespace weft::tests
