#pragma once

#include "text/syntax.hpp"

namespace weft::text {

/// The text of a source file. Errors are reported at `site`, the import that asks for it, if there is one.
std::string read_source(const std::string& path, const SitePtr& site = {});

std::string without_byte_order_mark(std::string text);

/// Parses a file and all that it imports, each once, and works out which names each one sees.
/// The file itself comes first in `files`.
void load_files(std::string name, std::string text, std::deque<File>& files);

}  // namespace weft::text
