#pragma once

#include <unordered_map>

#include "text/syntax.hpp"

namespace weft::text {

/// For each definition, those that it names.
using References = std::unordered_map<const Def*, std::vector<const Def*>>;

/// Definitions that reach one another form a group; any other is a group of its own.
struct Group {
  int number = 0;  ///< Higher than that of every other group that it reaches.
  bool is_recursive = false;
};

/// Call it on the deep stack.
std::unordered_map<const Def*, Group> find_groups(const References& references);

}  // namespace weft::text
