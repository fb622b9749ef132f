#pragma once

#include "ops/value.hpp"
#include "runtime/datum.hpp"

/// Makes a C header and a shared library that runs without Weft. docs/export.md describes both.
namespace weft::exporter {

struct Parameter {
  std::string name;  ///< May be empty.
  ops::ValueType type;
};

/// The module takes the leaves of the parameters and then the constants, and gives the leaves of the result.
struct Function {
  std::string name;
  std::vector<Parameter> parameters;
  ops::ValueType result;
  ir::Module module;
  std::vector<runtime::Datum> constants;
};

struct Library {
  std::string name;  ///< As in NAME.h and libNAME.so.
  Math math = Math::Default;
  std::string device;  ///< With `threads`, what the library uses unless its caller says otherwise.
  int threads = 0;
  std::vector<Function> functions;
};

struct Written {
  std::string header;  ///< Paths.
  std::string library;
  std::vector<std::string> symbols;  ///< Of the functions.
  std::string needs_for_cuda;
};

/// Makes the folder if need be. Throws Error, and then leaves any files of those names as they were.
Written write_library(const Library& library, const std::string& folder);

}  // namespace weft::exporter
