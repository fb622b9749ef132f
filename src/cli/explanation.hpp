#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/communications.hpp"
#include "cli/job.hpp"

namespace weft::cli {

/// Where the time of one warm run went.
struct Explanation {
  double seconds = 0;
  std::vector<compile::KernelReport> kernels;  ///< Their launches and times count that run alone.
  std::vector<runtime::Transfer> transfers;    ///< From inputs on the host to results on the host.
  std::vector<runtime::TimedLaunch> launches;
  double start = 0;                ///< By the clock of the launches and transfers.
  compile::Statistics statistics;  ///< Of both runs.
  std::optional<Communications> communications;
};

/// Runs the job twice, as the first run also compiles it. The job must time its kernels.
Explanation explain_run(const Job& job, std::span<const runtime::Datum> inputs);
/// The same for any program. `timed_run` runs it on the inputs, fetches the results, and returns the seconds.
Explanation explain_run(const compile::Program& program, std::span<const runtime::Datum> inputs,
                        const std::function<double()>& timed_run);

std::string to_text(const Explanation& explanation);
std::string to_html(const Explanation& explanation, std::string_view title);
nlohmann::json to_json(const Explanation& explanation);
nlohmann::json position_json(const SitePtr& site);

}  // namespace weft::cli
