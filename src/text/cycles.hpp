#pragma once

#include <unordered_map>

#include "text/syntax.hpp"

namespace weft::text {

/// For each definition, those that it names.
using References = std::unordered_map<const Def*, std::vector<const Def*>>;

/// Gives each recursive definition a number, which it shares with those that it reaches and is reached by.
/// Call it on the deep stack.
std::unordered_map<const Def*, int> find_cycles(const References& references);

}  // namespace weft::text
