#include "cli/export_command.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/json_line.hpp"
#include "exporter/from_script.hpp"

namespace weft::cli {

void export_library(const Request& request, const Console& console) {
  const std::string& path = request.operands[0];
  const text::Script script = text::Script::load(path);
  exporter::Library library{request.name.value_or(std::filesystem::path(path).stem()), request.options.math,
                            request.options.device, request.options.threads};
  for (const text::Entry* const entry : exporter::choose_entries(script, request.entries)) {
    text::Staged staged = script.stage(*entry);
    library.functions.push_back(
        {entry->name, exporter::parameters_of(*entry), staged.result, std::move(staged.module)});
  }
  const exporter::Written written = exporter::write_library(library, *request.output);
  if (request.json) {
    const nlohmann::json json = {{"header", written.header},
                                 {"library", written.library},
                                 {"functions", written.symbols},
                                 {"cuda_needs", written.needs_for_cuda}};
    return console.out(json_line(json));
  }
  console.out(fmt::format("header     {}\nlibrary    {}\nfunctions  {}\nCUDA needs {}\n", written.header,
                          written.library, fmt::join(written.symbols, ", "), written.needs_for_cuda));
}

}  // namespace weft::cli
