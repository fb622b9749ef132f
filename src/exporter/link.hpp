#pragma once

#include <filesystem>

#include "exporter/contents.hpp"

namespace weft::exporter {

/// What the assembly of a Glue may include.
constexpr const char* kImageFile = "image.bin";
constexpr const char* kSleefFile = "sleef.bin";

struct Glue {
  std::string c;
  std::string assembly;
  std::vector<std::string> visible_symbols;
};

/// The system's C compiler. Every failure throws Error.
class Linker {
 public:
  /// It is $CC, or else cc.
  explicit Linker(std::string soname);

  /// The bytes of the shared library, with the runtime in it.
  std::string link(const Glue& glue, const Contents& contents) const;

 private:
  void run(const std::filesystem::path& folder, const std::vector<std::string>& arguments) const;

  const std::string soname_;
  const std::vector<std::string> compiler_;
};

}  // namespace weft::exporter
