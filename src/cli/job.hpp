#pragma once

#include "cli/request.hpp"
#include "text/script.hpp"

namespace weft::cli {

class Share;

/// The entry point that a request names, ready to run.
class Job {
 public:
  explicit Job(const Request& request);
  ~Job();

  /// Whether `request` names the same entry point, with the same options.
  bool serves(const Request& request) const;

  const text::Entry& entry() const { return entry_; }
  const ops::ValueType& result_type() const { return staged_.result; }
  const compile::Options& options() const { return options_; }
  /// Unless the job is distributed.
  const ir::Module& module() const { return staged_.module; }
  const compile::Program& program() const;
  /// Null unless the job is distributed.
  Share* share() const { return share_.get(); }

  std::vector<runtime::Datum> read_inputs(const Request& request) const;
  std::vector<runtime::Datum> empty_results() const;
  void run(std::span<const runtime::Datum> inputs, std::span<runtime::Datum> results) const;
  /// Runs it, drops the result, and returns the seconds that the run took, its device's work included.
  double timed_run(std::span<const runtime::Datum> inputs, bool fetches_results = false) const;

 private:
  compile::Options options_;
  text::Script script_;
  const text::Entry& entry_;
  text::Staged staged_;
  std::optional<compile::Program> program_;
  std::unique_ptr<Share> share_;  ///< In its place.
};

}  // namespace weft::cli
