#include "exporter/link.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "exporter/runtime_object.hpp"
#include "image/compression.hpp"
#include "io/output_file.hpp"
#include "runtime/resources.hpp"
#include "support/lists.hpp"

namespace weft::exporter {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

/// Its first word is an absolute path.
std::vector<std::string> find_compiler() {
  std::vector<std::string> words = split(runtime::from_environment("CC"), ' ');
  if (words.empty()) words = {"cc"};
  const bool is_path = words[0].find('/') != std::string::npos;
  for (const std::string& folder : split(is_path ? "." : runtime::from_environment("PATH"), ':')) {
    const fs::path path = fs::path(folder) / words[0];
    if (access(path.c_str(), X_OK) != 0) continue;
    words[0] = fs::absolute(path);
    return words;
  }
  fail_at(nullptr, fmt::format("an export is linked by a C compiler, and '{}' was not found; install gcc or clang, or "
                               "name one in CC",
                               words[0]));
}

fs::path make_temporary_folder() {
  const std::string given = runtime::from_environment("TMPDIR");
  const std::string parent = given.empty() ? "/tmp" : given;
  std::string path = fs::absolute(parent) / "weft-export-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return path;
  fail_at(nullptr,
          fmt::format("cannot make a temporary folder in '{}': {}", parent, std::generic_category().message(errno)));
}

/// A signal would leave it behind, so it exists only while the compiler needs it.
class TemporaryFolder {
 public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  void put(const std::string& file, std::string_view bytes) const {
    io::OutputFile output(path / file);
    output.write(bytes);
    output.commit();
  }

  const fs::path path = make_temporary_folder();
};

std::string read(const fs::path& path) {
  std::ostringstream bytes;
  if (const std::ifstream file(path, std::ios::binary); file) {
    bytes << file.rdbuf();
    return std::move(bytes).str();
  }
  fail_at(nullptr, fmt::format("cannot read '{}'", path.string()));
}

/// The very library that the JIT calls, so that the bits are the same.
std::string sleef_library() {
  Dl_info place{};
  const bool is_found = dladdr(dlsym(RTLD_DEFAULT, "Sleef_sin_u10"), &place) != 0;
  std::string bytes =
      is_found && fs::path(place.dli_fname).filename().string().starts_with("libsleef") ? read(place.dli_fname) : "";
  const std::size_t soname = bytes.find("libsleef");
  if (soname == std::string::npos) fail_at(nullptr, "cannot find SLEEF's shared library, which the export must carry");
  // Under its own name, the copy would also serve whoever needs SLEEF later, and perhaps a newer one.
  return bytes.replace(soname, 3, "wft");
}

}  // namespace

Linker::Linker(std::string soname) : soname_(std::move(soname)), compiler_(find_compiler()) {}

std::string Linker::link(const Glue& glue, const Contents& contents) const {
  const std::string image = image::compressed(image::to_bytes(contents.image));
  const std::string sleef = contents.calls_sleef() ? image::compressed(sleef_library()) : "";
  const TemporaryFolder folder;
  std::string objects;
  for (const HostKernel& kernel : contents.kernels) {
    folder.put(kernel.symbol + ".o", kernel.object);
    objects += kernel.symbol + ".o\n";
  }
  folder.put("glue.c", glue.c);
  folder.put("data.s", glue.assembly);
  folder.put("visible.map", fmt::format("{{ global: {}; local: *; }};\n", fmt::join(glue.visible_symbols, "; ")));
  folder.put("runtime.o", runtime_object());
  folder.put("objects", objects + "runtime.o\n");
  folder.put(kImageFile, image);
  folder.put(kSleefFile, sleef);
  // Its threads and their destructors outlive a dlclose, so it must never be unloaded.
  run(folder.path,
      joined<std::string>({"-shared", "-fPIC", "-std=c99", "-O1", "-s", "-o", "library.so", "-xc", "glue.c", "-xnone",
                           "data.s", "@objects", "-Xlinker", "-soname=" + soname_,
                           "-Wl,--version-script=visible.map,--gc-sections,--as-needed,--build-id,--eh-frame-hdr",
                           "-Wl,-z,nodelete,-z,defs,-z,now,-z,relro,-z,noexecstack"},
                          split(WEFT_EXPORT_LIBRARIES, ' ')));
  return read(folder.path / "library.so");
}

void Linker::run(const fs::path& folder, const std::vector<std::string>& arguments) const {
  std::vector<std::string> words = joined(compiler_, arguments);
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail_at(nullptr, fmt::format("cannot run '{}': {}", words[0], std::generic_category().message(error)));

  int status = 0;  // It stays so in a host program that ignores SIGCHLD.
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status == 0 && fs::exists(folder / "library.so")) return;
  constexpr std::size_t kMostQuoted = 2000;
  const std::string log = read(folder / "log").substr(0, kMostQuoted);
  fail_at(nullptr, fmt::format("'{}' could not link {}{}", words[0], soname_,
                               log.empty() ? ", and gave no reason" : ":\n" + log));
}

}  // namespace weft::exporter
