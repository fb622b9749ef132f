#include "exporter/interface.hpp"

#include <fmt/format.h>

#include "exporter/c_names.hpp"
#include "exporter/header.hpp"
#include "support/lists.hpp"

namespace weft::exporter {
namespace {

/// Turns tuples and records into parameters that are named for their paths.
class Flattener {
 public:
  Flattener() { names_.take("context"); }

  void add(const std::string& name, const ops::ValueType& type, std::vector<image::Value>& values) {
    if (!type.is_leaf() && !type.is_array()) {
      for (std::size_t k = 0; k < type.parts.size(); ++k) add(path(name, type, k), type.parts[k], values);
      return;
    }
    image::Value& value = values.emplace_back();
    add_columns(name, type, value);
    for (int axis = 0; axis < type.rank; ++axis)
      value.sizes.push_back(take(name + "_size" + (type.rank > 1 ? std::to_string(axis) : "")));
  }

 private:
  static std::string path(const std::string& name, const ops::ValueType& type, std::size_t part) {
    return name + '_' + (type.form == ops::Form::Record ? type.names[part] : std::to_string(part));
  }

  void add_columns(const std::string& name, const ops::ValueType& type, image::Value& value) {
    if (type.is_leaf()) value.columns.push_back({take(name), type.leaf});
    for (std::size_t k = 0; k < type.parts.size(); ++k) add_columns(path(name, type, k), type.parts[k], value);
  }

  /// Names with capitals may be macros, as I is.
  std::string take(const std::string& name) { return names_.take(in_small_letters(identifier_from(name, "arg"))); }

  Names names_;
};

CFunction flatten(const Function& source, std::string symbol) {
  CFunction function{std::move(symbol)};
  Flattener flattener;
  std::vector<std::string> declarations;
  for (const Parameter& parameter : source.parameters) {
    const std::string name = parameter.name.empty() ? fmt::format("arg{}", declarations.size()) : parameter.name;
    flattener.add(name, parameter.type, function.arguments);
    declarations.push_back(name + ": " + to_string(parameter.type));
  }
  flattener.add("result", source.result, function.results);
  function.origin = fmt::format("{}({}) -> {}", source.name, fmt::join(declarations, ", "), to_string(source.result));
  return function;
}

std::string c_type(ScalarType type) {
  if (type == ScalarType::Bool) return "bool";
  if (is_float(type)) return type == ScalarType::F32 ? "float" : "double";
  return fmt::format("{}int{}_t", is_signed(type) ? "" : "u", 8 * byte_size(type));
}

std::vector<CParameter> parameters_of(const image::Value& value, bool is_result) {
  const std::string_view outward = is_result ? "*" : "";
  const bool is_array = value.rank() > 0;
  std::vector<CParameter> group;
  for (const image::Column& column : value.columns) {
    group.push_back({fmt::format("{}{}{}{}", is_array && !is_result ? "const " : "", c_type(column.element),
                                 is_array ? "*" : "", outward),
                     column.name});
  }
  for (const std::string& size : value.sizes) group.push_back({fmt::format("int64_t{}", outward), size});
  return group;
}

}  // namespace

Interface interface_of(const Library& library) {
  Interface interface { identifier_from(library.name, "lib") };
  const auto prefixed = [&](std::string_view name) { return fmt::format("{}_{}", interface.prefix, name); };
  Names symbols;
  for (const std::string_view name : {"status", "context"}) symbols.take(prefixed(name));
  for (const std::string& name : status_names(interface.prefix)) symbols.take(name);
  for (const std::string_view name : kCommonFunctions) {
    if (symbols.take_global(prefixed(name)) == prefixed(name)) continue;
    fail_at(nullptr, fmt::format("the C library has a {} already, so give this library another name than '{}'",
                                 prefixed(name), library.name));
  }
  for (const Function& function : library.functions) {
    const std::string name = prefixed(identifier_from(function.name, "function"));
    interface.functions.push_back(flatten(function, symbols.take_global(name)));
  }
  return interface;
}

std::vector<std::vector<CParameter>> parameters_of(const CFunction& function) {
  return joined(mapped(function.arguments, [](const image::Value& value) { return parameters_of(value, false); }),
                mapped(function.results, [](const image::Value& value) { return parameters_of(value, true); }));
}

}  // namespace weft::exporter
