#pragma once

#include "compile/program.hpp"
#include "text/script.hpp"

namespace weft::tuning {

using Data = std::vector<runtime::Datum>;

/// The upper one, for an even number of values. There must be some.
double median(std::vector<double> values);

/// An entry point, ready to be timed.
class Trial {
 public:
  Trial(const text::Script& script, std::string_view entry, const compile::Options& options)
      : Trial(script.stage(script.entry(entry)), options) {}

  const compile::Program& program() const { return program_; }
  /// The results may still be on their way.
  Data run(const Data& arguments) const;
  /// The launches of a run, each with the median of its times. After a run to warm up, it runs a few times unless that
  /// takes long, and on for about `seconds`. The options must ask to time kernels.
  std::vector<runtime::TimedLaunch> typical_launches(const Data& arguments, double seconds) const;

 private:
  Trial(text::Staged staged, const compile::Options& options)
      : results_(ops::leaf_types(staged.result).size()), program_(std::move(staged.module), options) {}

  std::size_t results_;
  compile::Program program_;
};

}  // namespace weft::tuning
