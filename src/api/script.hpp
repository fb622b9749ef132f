#pragma once

#include <weft/detail/core.hpp>

#include "text/script.hpp"

namespace weft::detail {

class ParsedScript : public text::Script {
 public:
  ParsedScript(const std::string& path, const std::vector<NamedFunction>& functions);
};

}  // namespace weft::detail
