#pragma once

#include "exporter/contents.hpp"

namespace weft::exporter {

/// Adds PTX for all CUDA kernels, if NVRTC is present and that takes at most `room` bytes. Returns what a machine then
/// needs to run them, in words.
std::string add_ptx(Contents& contents, std::size_t room);

}  // namespace weft::exporter
