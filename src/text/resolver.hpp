#pragma once

#include "text/syntax.hpp"

namespace weft::text {

/// Ties every name to what it means, expands type aliases, and finds the recursive definitions.
/// A mistake in a definition is stored in it; those in aliases are returned.
std::vector<Mistake> resolve(std::deque<File>& files);

}  // namespace weft::text
