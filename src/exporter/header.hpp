#pragma once

#include "exporter/interface.hpp"

namespace weft::exporter {

/// C99 that is also C++.
std::string header_of(const Interface& interface, const std::string& soname, const std::string& needs_for_cuda);

/// The header without its opening comment.
std::string declarations_of(const Interface& interface);

/// Without a semicolon.
std::string prototype_of(const Interface& interface, const CFunction& function);

}  // namespace weft::exporter
