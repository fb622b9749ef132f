#pragma once

#include "exporter/exporter.hpp"
#include "text/script.hpp"

namespace weft::exporter {

/// The entry points of these names. Without names: `main`, or if there is none, all that the file itself defines.
std::vector<const text::Entry*> choose_entries(const text::Script& script, const std::vector<std::string>& names);

std::vector<Parameter> parameters_of(const text::Entry& entry);

}  // namespace weft::exporter
