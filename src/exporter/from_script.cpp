#include "exporter/from_script.hpp"

#include <fmt/core.h>

#include "support/lists.hpp"
#include "text/syntax.hpp"

namespace weft::exporter {

std::vector<const text::Entry*> choose_entries(const text::Script& script, const std::vector<std::string>& names) {
  std::vector<const text::Entry*> chosen;
  for (const std::string& name : names) {
    if (const text::Entry* const entry = &script.entry(name); !contains(chosen, entry)) chosen.push_back(entry);
  }
  if (!chosen.empty()) return chosen;
  try {
    return {&script.entry("main")};
  } catch (const text::NoSuchEntry&) {
    // A definition with a mistake is no entry point, and must not go missing in silence.
    if (const std::vector<std::string> mistakes = script.check(); !mistakes.empty()) throw Error(mistakes.front());
  }
  for (const text::Entry& entry : script.entries()) {
    if (entry.site->file.get() == &script.source() && !entry.def->is_constant) chosen.push_back(&entry);
  }
  if (!chosen.empty()) return chosen;
  fail_at(nullptr, fmt::format("{} has nothing to export: give a type to every parameter of a definition, as in "
                               "def main(x: f32[_], k: i64) = ...",
                               script.source().name));
}

std::vector<Parameter> parameters_of(const text::Entry& entry) {
  return mapped(entry.parameters, [](const text::Parameter& each) { return Parameter{each.name, each.type}; });
}

}  // namespace weft::exporter
