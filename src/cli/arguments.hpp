#pragma once

#include <functional>
#include <span>

#include "io/files.hpp"
#include "text/script.hpp"

namespace weft::cli {

using FileReader = std::function<io::Leaves(const io::FileName&, const ops::ValueType&)>;

/// Reads the ARGs of a command line as the entry point's parameters: one Datum for each leaf.
/// Throws UsageError if they do not pair up with the parameters, and Error if a value does not suit its type.
std::vector<runtime::Datum> read_arguments(const text::Entry& entry, std::span<const std::string> words,
                                           const FileReader& read_file);

}  // namespace weft::cli
