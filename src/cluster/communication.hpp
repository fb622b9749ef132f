#pragma once

#include <cstdint>
#include <string>

#include "support/site.hpp"

namespace weft::cluster {

/// One place where a distributed program communicates, and what this process has sent there so far.
struct Communication {
  SitePtr site;  ///< May be null.
  /// "halo", "rows", "transpose", "reduce", "scan", "histogram", "filter", "scatter", "sort", "rebalance" or "gather".
  std::string kind;
  std::string reason;
  std::int64_t times = 0;
  std::int64_t bytes = 0;     ///< Sent to other processes. What goes to several counts once for each.
  std::int64_t messages = 0;  ///< Counted in the same way.
};

}  // namespace weft::cluster
