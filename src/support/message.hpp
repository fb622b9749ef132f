#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/scalar.hpp"
#include "support/site.hpp"

namespace weft {

/// What compiled code says when a check fails, or when it traces. The code itself knows only the message's number.
struct Message {
  SitePtr site;
  std::string pattern;              ///< For fill_in.
  std::vector<ScalarType> details;  ///< The type of each value in the pattern.

  std::string text(const std::uint64_t* bits) const {
    std::vector<Scalar> values;
    for (const ScalarType type : details) values.push_back({type, bits[values.size()]});
    return fill_in(pattern, values);
  }
};

}  // namespace weft
