#include "standalone/carried_library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "runtime/resources.hpp"
#include "support/site.hpp"

namespace weft::standalone {
namespace {

/// `path` must lead to `file`. Null, and a cause, if it fails.
void* load_through(int file, const std::string& path, std::string_view bytes, std::string& cause) {
  while (!bytes.empty()) {
    const ssize_t written = file < 0 ? -1 : write(file, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      cause = path + ": " + std::generic_category().message(errno);
      return nullptr;
    }
  }
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) cause = dlerror();
  return handle;
}

/// The loader knows libraries by their paths, so one that it has seen, for a file since closed, would give that file.
int with_unknown_path(int file, std::string& path) {
  for (; file >= 0;) {
    path = "/proc/self/fd/" + std::to_string(file);
    void* const known = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (known == nullptr) break;
    dlclose(known);
    close(std::exchange(file, fcntl(file, F_DUPFD_CLOEXEC, file + 1)));
  }
  return file;
}

}  // namespace

CarriedLibrary::CarriedLibrary(const std::string& title, std::string_view bytes) {
  std::string cause;
  std::string path;
  // It stays open, so that nobody else meets its path again.
  const int memory = with_unknown_path(memfd_create(title.c_str(), MFD_CLOEXEC), path);
  handle_ = load_through(memory, path, bytes, cause);
  if (handle_ != nullptr) return;
  if (memory >= 0) close(memory);

  // There may be no /proc, or a rule against running what is only in memory.
  const std::string folder = runtime::from_environment("TMPDIR");
  path = (folder.empty() ? "/tmp" : folder) + "/weft-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  handle_ = load_through(file, path, bytes, cause);
  if (file >= 0) {
    unlink(path.c_str());
    close(file);
  }
  if (handle_ == nullptr) fail_at(nullptr, "cannot load the library's copy of " + title + ": " + cause);
}

void* CarriedLibrary::address_of(const std::string& symbol) const {
  void* const address = dlsym(handle_, symbol.c_str());
  if (address == nullptr) internal_fault("a carried library has no " + symbol);
  return address;
}

}  // namespace weft::standalone
