#pragma once

#include <weft/detail/transport.hpp>

#include "compile/program.hpp"

namespace weft::cluster {

/// Fills in what the user left open, so that the processes of one machine keep out of each other's way: each gets its
/// share of the cores, and for "auto", "cuda" and "opencl" one device, by its local rank.
compile::Options with_local_share(compile::Options options, const detail::Seat& seat);

/// WEFT_SPLIT_FROM, or else kSplitFrom.
std::int64_t default_split_from();

}  // namespace weft::cluster
