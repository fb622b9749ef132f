#pragma once

#include "exporter/contents.hpp"
#include "exporter/link.hpp"

namespace weft::exporter {

/// The library's own side of standalone/linked.hpp, and the functions of its header.
Glue glue_of(const Interface& interface, const Contents& contents);

}  // namespace weft::exporter
