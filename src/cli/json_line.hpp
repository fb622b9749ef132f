#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace weft::cli {

/// What a command prints under --json. Paths and quoted source need not be UTF-8, so stray bytes are replaced.
inline std::string json_line(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace weft::cli
