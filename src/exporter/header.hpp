#pragma once

#include "exporter/interface.hpp"

namespace weft::exporter {

/// C99 that is also C++.
std::string header_of(const Interface& interface, const std::string& soname, const std::string& needs_for_cuda);

/// The header without its opening comment.
std::string declarations_of(const Interface& interface);

/// The constants of the enumeration that functions return.
std::vector<std::string> status_names(const std::string& prefix);

/// Without a semicolon.
std::string prototype_of(const Interface& interface, const CFunction& function);

}  // namespace weft::exporter
