#pragma once

#include <string_view>

namespace weft::exporter {

/// The layer `standalone` and all that it needs beyond the C library, as one relocatable object. It is part of Weft's
/// own binary, so no installation can lose it.
std::string_view runtime_object();

}  // namespace weft::exporter
