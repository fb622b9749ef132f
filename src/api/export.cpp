#include <fmt/core.h>

#include <weft/export.hpp>

#include "api/position.hpp"
#include "api/script.hpp"
#include "api/trace.hpp"
#include "api/types.hpp"
#include "exporter/from_script.hpp"

namespace weft::detail {

class LibraryParts {
 public:
  /// `body` may capture data, also by way of the functions that a script was given.
  template <class Body>
  void add(std::string name, std::vector<exporter::Parameter> parameters, SitePtr site, const Body& body) {
    api::Trace trace(std::move(site));
    ir::Builder& builder = trace.builder();
    ops::Values arguments;
    for (const exporter::Parameter& parameter : parameters)
      arguments.push_back(ops::parameter(builder, parameter.type));
    const ops::Value result = body(trace, arguments);
    ops::ValueType type = ops::type_of(builder, result);
    library.functions.push_back({std::move(name), std::move(parameters), std::move(type),
                                 builder.finish(ops::leaves(result)), std::move(trace.constants())});
  }

  exporter::Library library;
};

std::shared_ptr<LibraryParts> start_library(const std::string& name, const Options& options) {
  return std::make_shared<LibraryParts>(LibraryParts{{name, options.math, options.device, options.threads}});
}

void add_function(LibraryParts& library, const NamedFunction& function, const std::vector<std::string>& parameter_names,
                  Position position) {
  const std::vector<ops::ValueType> types = api::value_type(*function.parameters).parts;
  if (!parameter_names.empty() && parameter_names.size() != types.size()) {
    fail_at(api::site_of(position), fmt::format("'{}' needs a name for each of its parameters: it has {}, and gets {}",
                                                function.name, types.size(), parameter_names.size()));
  }
  std::vector<exporter::Parameter> parameters;
  for (std::size_t k = 0; k < types.size(); ++k)
    parameters.push_back({parameter_names.empty() ? "" : parameter_names[k], types[k]});
  library.add(function.name, std::move(parameters), api::site_of(position),
              [&](api::Trace& trace, const ops::Values& arguments) {
                return ops::conform(trace.builder(), "the result", trace.call(function.callback, arguments),
                                    api::value_type(*function.callback.result));
              });
}

void add_entries(LibraryParts& library, const ParsedScript& script, const std::vector<std::string>& names) {
  for (const text::Entry* const entry : exporter::choose_entries(script, names)) {
    library.add(entry->name, exporter::parameters_of(*entry), nullptr,
                [&](api::Trace& trace, const ops::Values& arguments) {
                  return script.call(trace.builder(), *entry, arguments);
                });
  }
}

void write_library(const LibraryParts& library, const std::string& folder) {
  exporter::write_library(library.library, folder);
}

}  // namespace weft::detail
