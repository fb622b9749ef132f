#pragma once

#include "api/inputs.hpp"
#include "compile/program.hpp"

namespace weft::api {

/// How the calls of a traced function reach its module.
class Traced {
 public:
  /// Call it once. `is_block` is for distributed functions: for each argument, whether its arrays may be split.
  ir::Module trace(const detail::Type& parameters, const detail::Callback& function, SitePtr site,
                   const std::vector<bool>& is_block = {});

  /// The module's parameters: those of the arguments, and then the captured constants.
  std::size_t input_count() const { return inputs_.parameter_count() + constants_.size(); }
  std::size_t result_count() const { return result_count_; }
  /// For each parameter but the constants, the position of its argument.
  const std::vector<std::size_t>& origins() const { return origins_; }

  void bind(detail::Slot* arguments, std::span<runtime::Datum> inputs) const {
    inputs_.bind(arguments, inputs.data());
    std::copy(constants_.begin(), constants_.end(), inputs.data() + inputs_.parameter_count());
  }

 private:
  Inputs inputs_;
  std::vector<std::size_t> origins_;
  std::vector<runtime::Datum> constants_;
  std::size_t result_count_ = 0;
};

inline compile::Options compile_options(const Options& options) {
  return {.device = options.device, .threads = options.threads, .math = options.math};
}

/// Counts one more trace, and what its program has done.
void add_to(Statistics& total, const compile::Program& program);

}  // namespace weft::api
