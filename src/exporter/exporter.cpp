#include "exporter/exporter.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "exporter/contents.hpp"
#include "exporter/glue.hpp"
#include "exporter/header.hpp"
#include "exporter/link.hpp"
#include "exporter/ptx.hpp"
#include "io/output_file.hpp"
#include "support/lists.hpp"

namespace weft::exporter {
namespace {

namespace fs = std::filesystem;

/// PTX is left out of a library that it would take beyond this.
constexpr std::size_t kUsualSizeLimit = 4'900'000;

bool is_device_name(std::string_view name) {
  const std::size_t colon = std::min(name.find(':'), name.size());
  const std::string_view family = name.substr(0, colon);
  if (family != "cuda" && family != "opencl") return name.empty() || name == "auto" || name == "cpu";
  return !name.ends_with(':') && name.find_first_not_of("0123456789", colon + 1) == std::string_view::npos;
}

void check(const Library& library) {
#if !defined(__x86_64__)
  fail_at(nullptr, "Weft exports only on x86-64");
#endif
  if (library.name.empty() || library.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    fail_at(nullptr,
            fmt::format("'{}' cannot be the name of a library, since it is part of a file name", library.name));
  if (library.functions.empty()) fail_at(nullptr, fmt::format("the library '{}' has no function", library.name));
  if (!is_device_name(library.device)) {
    fail_at(nullptr, fmt::format("an exported library has no device '{}'; it has auto, cpu, cuda[:N] and opencl[:N]",
                                 library.device));
  }
  std::set<std::string_view> names;
  for (const Function& function : library.functions) {
    if (!names.insert(function.name).second)
      fail_at(nullptr, fmt::format("the library '{}' has two functions named '{}'", library.name, function.name));
  }
}

void make_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_at(nullptr, fmt::format("cannot make the folder '{}': {}", folder, error.message()));
}

}  // namespace

Written write_library(const Library& library, const std::string& folder) {
  check(library);
  const Interface interface = interface_of(library);
  const std::string soname = "lib" + library.name + ".so";
  const Linker linker(soname);
  Contents contents = compile_contents(library, interface);

  Written written{fs::path(folder) / (library.name + ".h"), fs::path(folder) / soname,
                  mapped(interface.functions, [](const CFunction& function) { return function.symbol; })};
  const auto link = [&] {
    contents.image.texts = contents.texts.pool();
    return linker.link(glue_of(interface, contents), contents);
  };
  std::string binary = link();
  written.needs_for_cuda = add_ptx(contents, kUsualSizeLimit - std::min(binary.size(), kUsualSizeLimit));
  if (!contents.image.ptx.translations.empty()) binary = link();

  make_folder(folder);
  io::OutputFile header_file(written.header);
  io::OutputFile library_file(written.library);
  header_file.write(header_of(interface, soname, written.needs_for_cuda));
  library_file.write(binary);
  library_file.commit();
  header_file.commit();
  std::error_code ignored;  // It loads all the same.
  fs::permissions(written.library, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add, ignored);
  return written;
}

}  // namespace weft::exporter
