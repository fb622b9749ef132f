#pragma once

#include "cluster/communicator.hpp"
#include "io/files.hpp"

// Data files whose arrays are split among processes. All of the processes call these together.

namespace weft::cli {

/// What a process has of a file.
struct FilePart {
  io::Leaves leaves;
  std::optional<std::int64_t> total_rows;  ///< If the leaves are only its block.
};

/// Of a .npy file with `split_from` elements or more, a process reads its block alone. Other files are read whole.
/// Only the first process has standard input, so it reads that, and any pipe, for all.
FilePart read_part(cluster::Communicator& cluster, const io::FileName& name, const ops::ValueType& type,
                   FileOptions options, std::int64_t split_from);

/// Each process writes its block of an array into one .npy file, which appears whole or not at all. Returns false, and
/// does nothing, unless the value is an array and the path may be a regular file.
bool write_blocks(cluster::Communicator& cluster, const std::string& path, const ops::ValueType& type,
                  const io::Leaves& blocks);

/// Joins the blocks of each array on the first process. The others are left with nothing.
void join_on_first(cluster::Communicator& cluster, io::Leaves& leaves);

}  // namespace weft::cli
