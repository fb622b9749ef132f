#pragma once

// Programs as plain C libraries. docs/export.md describes those.

#include <weft/files.hpp>

namespace weft {
namespace detail {

class LibraryParts;

WEFT_API std::shared_ptr<LibraryParts> start_library(const std::string& name, const Options& options);
WEFT_API void add_function(LibraryParts& library, const NamedFunction& function,
                           const std::vector<std::string>& parameter_names, Position position);
WEFT_API void add_entries(LibraryParts& library, const ParsedScript& script, const std::vector<std::string>& names);
WEFT_API void write_library(const LibraryParts& library, const std::string& folder);

}  // namespace detail

/// Functions on their way into NAME.h and libNAME.so, which need neither Weft nor LLVM. Copies share them.
class Export {
 public:
  /// The device and threads of the options are what the library uses unless its caller says otherwise.
  explicit Export(const std::string& name, const Options& options = {})
      : parts_(detail::start_library(name, options)) {}

  /// Traces a function that declares its parameters' types. It becomes the C function NAME_`function_name`.
  template <class F>
  Export& add(std::string function_name, F function, const std::vector<std::string>& parameter_names = {},
              detail::Position here = WEFT_DETAIL_HERE) {
    static_assert(
        requires { typename detail::Signature<F>::Parameters; },
        "A function to export declares its parameters' types, such as weft::Array<float>, without auto. Wrap "
        "anything else, a jit function too, in a lambda that does.");
    detail::add_function(parts(), Definition(std::move(function_name), std::move(function)), parameter_names, here);
    return *this;
  }

  /// Adds these entry points. Without names: `main`, or if there is none, all that the file itself defines.
  Export& add(const Script& script, const std::vector<std::string>& entry_names = {}) {
    detail::add_entries(parts(), script.parsed(), entry_names);
    return *this;
  }

  /// Compiles all, and writes the two files into the folder, whole or not at all. It needs a C compiler to link them.
  void write(const std::string& folder) const { detail::write_library(parts(), folder); }

 private:
  detail::LibraryParts& parts() const { return *detail::unless_moved(parts_, "a weft::Export"); }

  std::shared_ptr<detail::LibraryParts> parts_;
};

}  // namespace weft
