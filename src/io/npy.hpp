#pragma once

#include <string>

#include "runtime/datum.hpp"

namespace weft::io {

/// Reads a NumPy file of bools, integers or floats: format 1 to 3, either byte order, C or Fortran order.
/// Throws Error, as "PATH: error: cause", for anything else.
runtime::Datum read_npy(const std::string& path);

/// Writes the file whole or not at all.
void write_npy(const std::string& path, const runtime::Datum& datum);

}  // namespace weft::io
