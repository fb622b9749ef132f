#include "runtime/private_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <system_error>
#include <utility>

namespace weft::runtime {
namespace {

/// Null if only this user can change the file or folder.
const char* exposure_of(const struct stat& status) {
  if (status.st_uid != geteuid()) return "belongs to another user";
  return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 ? "can be written by other users" : nullptr;
}

/// Past `ulimit -f`, a write would end the process with a signal.
bool may_grow_to(std::int64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(bytes) <= limit.rlim_cur;
}

void make_folders(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
}

/// A plain file that only this user can change, or nothing.
class OpenFile {
 public:
  /// Without O_NONBLOCK, opening a pipe would wait for its other end.
  OpenFile(int folder, const std::string& name, int flags)
      : handle_(openat(folder, name.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR)) {
    struct stat status {};
    if (fstat(handle_, &status) == 0 && S_ISREG(status.st_mode) && exposure_of(status) == nullptr)
      length_ = status.st_size;
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (handle_ >= 0) close(handle_);
  }

  explicit operator bool() const { return length_ >= 0; }
  int handle() const { return handle_; }
  std::int64_t length() const { return length_; }  ///< When it was opened.

  bool write(std::string_view bytes) const {
    return *this && may_grow_to(length_ + std::ssize(bytes)) &&
           ::write(handle_, bytes.data(), bytes.size()) == std::ssize(bytes);
  }

 private:
  int handle_;
  std::int64_t length_ = -1;
};

}  // namespace

PrivateFolder::PrivateFolder(const std::string& path, bool creates) {
  const auto open_it = [&] { return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); };
  handle_ = open_it();
  if (handle_ < 0 && errno == ENOENT && creates) {
    make_folders(path);
    handle_ = open_it();
  }
  struct stat status {};
  if (handle_ < 0 || fstat(handle_, &status) != 0) {
    if (errno != ENOENT) flaw_ = "cannot be opened: " + std::generic_category().message(errno);
  } else if (const char* exposure = exposure_of(status)) {
    flaw_ = exposure;
    close(std::exchange(handle_, -1));
  }
}

PrivateFolder::~PrivateFolder() {
  if (handle_ >= 0) close(handle_);
}

std::vector<PrivateFolder::File> PrivateFolder::files() const {
  const int own_handle = openat(handle_, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(own_handle >= 0 ? fdopendir(own_handle) : nullptr, closedir);
  std::vector<File> files;
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {  // NOLINT(concurrency-mt-unsafe)
    struct stat status {};
    if (fstatat(handle_, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(status.st_mode)) continue;
    files.push_back({entry->d_name, status.st_size, status.st_mtim.tv_sec * std::nano::den + status.st_mtim.tv_nsec});
  }
  return files;
}

std::optional<std::string> PrivateFolder::read(const std::string& name, std::int64_t most_bytes) const {
  const OpenFile file(handle_, name, O_RDONLY);
  if (!file || file.length() > most_bytes) return std::nullopt;
  std::string bytes(file.length(), '\0');
  if (::read(file.handle(), bytes.data(), bytes.size()) != file.length()) return std::nullopt;
  futimens(file.handle(), nullptr);
  return bytes;
}

bool PrivateFolder::replace(const std::string& name, std::string_view bytes) const {
  // Containers that share a folder may have the same thread ids.
  const std::string draft =
      fmt::format("{}.{}-{}", name, gettid(), std::chrono::system_clock::now().time_since_epoch().count());
  const bool is_written = OpenFile(handle_, draft, O_WRONLY | O_CREAT | O_EXCL).write(bytes);
  if (is_written && renameat(handle_, draft.c_str(), handle_, name.c_str()) == 0) return true;
  remove(draft);
  return false;
}

std::optional<std::int64_t> PrivateFolder::lengthen(const std::string& name, std::int64_t bytes) const {
  const OpenFile file(handle_, name, O_WRONLY | O_CREAT | O_APPEND);
  if (!file.write(std::string(bytes, '\0'))) return std::nullopt;
  return lseek(file.handle(), 0, SEEK_END);
}

void PrivateFolder::resize(const std::string& name, std::int64_t bytes) const {
  const OpenFile file(handle_, name, O_WRONLY | O_CREAT);
  if (!file || !may_grow_to(bytes) || ftruncate(file.handle(), bytes) != 0) remove(name);
}

bool PrivateFolder::remove(const std::string& name) const {
  return unlinkat(handle_, name.c_str(), 0) == 0 || errno == ENOENT;
}

}  // namespace weft::runtime
