#pragma once

#include <string_view>

#include "runtime/datum.hpp"

namespace weft::io {

/// The same values as elements of type `to`; no copy if they already are. If a value would change, throws Error naming
/// `source` (the file that the data came from), both types and that value. `first` is the position there of
/// the datum's first element.
runtime::Datum convert_exactly(const runtime::Datum& datum, ScalarType to, std::string_view source,
                               std::size_t first = 0);

}  // namespace weft::io
