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

/// The system's C compiler, at work in a temporary folder. Every failure throws Error.
class Linker {
 public:
  /// It is $CC, or else cc.
  explicit Linker(std::string soname);
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker();

  void add_kernels(const std::vector<HostKernel>& kernels);
  /// The bytes of the shared library, with the runtime in it.
  std::string link(const Glue& glue, std::string_view image, bool with_sleef);

 private:
  void put(const std::string& file, std::string_view bytes) const;
  void run(const std::vector<std::string>& arguments) const;

  const std::string soname_;
  const std::vector<std::string> compiler_;
  const std::filesystem::path folder_;
  std::string objects_;  ///< A line for each.
};

}  // namespace weft::exporter
