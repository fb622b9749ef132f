#pragma once

#include "exporter/exporter.hpp"
#include "image/image.hpp"

namespace weft::exporter {

struct CFunction {
  std::string symbol;
  std::string origin;  ///< Its type as in the language.
  std::vector<image::Value> arguments;
  std::vector<image::Value> results;
};

/// The C side of a library.
struct Interface {
  std::string prefix;
  std::vector<CFunction> functions;
};

Interface interface_of(const Library& library);

/// The functions that every library has, after its prefix and an underscore.
constexpr std::string_view kCommonFunctions[] = {"context_create", "context_destroy", "free", "last_error",
                                                 "cpu_variant"};

struct CParameter {
  std::string type;
  std::string name;
};

/// Those after the context, in groups that belong together.
std::vector<std::vector<CParameter>> parameters_of(const CFunction& function);

}  // namespace weft::exporter
