#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "io/file_error.hpp"

namespace weft::io {
namespace {

// A signal handler may neither lock nor allocate, so it reads a fixed table.
std::array<std::atomic<const char*>, 64> unfinished;

std::atomic<const char*>* register_unfinished(const char* path) {
  for (auto& entry : unfinished) {
    const char* expected = nullptr;
    if (entry.compare_exchange_strong(expected, path)) return &entry;
  }
  return nullptr;
}

std::string temporary_beside(const std::filesystem::path& target) {
  static std::atomic<unsigned> serial;
  return target.parent_path() / fmt::format(".weft-{}-{}.tmp", getpid(), serial++);
}

std::string path_of_descriptor(int descriptor) { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor); }

/// Empty if there is no such file.
std::string identity_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{}", status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/// Negative unless the file can be made, and be given a name later.
int open_without_name(const std::filesystem::path& target) {
  const std::filesystem::path folder = target.has_parent_path() ? target.parent_path() : ".";
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) return -1;
  std::error_code error;
  const std::string own = fmt::format("/proc/self/fd/{}", descriptor);
  if (std::filesystem::equivalent(own, path_of_descriptor(descriptor), error)) return descriptor;
  close(descriptor);
  return -1;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat existing {};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }
  // A rename would replace even a read-only file.
  if (exists && access(path_.c_str(), W_OK) != 0) fail(errno);

  std::error_code unresolved;
  target_ = std::filesystem::canonical(path_, unresolved);
  if (unresolved) target_ = path_;
  descriptor_ = open_without_name(target_);
  if (descriptor_ < 0) {
    claim_name([&](const char* name) {
      descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      return descriptor_ >= 0;
    });
  }
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

std::unique_ptr<OutputFile> OutputFile::join(std::string path, const Address& address) {
  const bool has_name = address.identity.empty();
  if (!has_name && identity_of(address.path) != address.identity) return nullptr;
  const int descriptor = open(address.path.c_str(), O_WRONLY | O_CLOEXEC);
  const int error_number = errno;
  if (descriptor < 0 && !has_name) return nullptr;
  std::unique_ptr<OutputFile> file(new OutputFile(std::move(path), descriptor));
  if (descriptor < 0 && error_number == ENOENT)
    fail_in_file(file->path_, "cannot write: the processes do not all see one folder under this name");
  if (descriptor < 0) file->fail(error_number);
  if (has_name) {
    // Whoever outlives a killed process removes the file.
    file->temporary_ = address.path;
    file->registration_ = register_unfinished(file->temporary_.c_str());
  }
  return file;
}

void OutputFile::claim_name(const std::function<bool(const char*)>& create) {
  std::string name = temporary_beside(target_);
  for (; !create(name.c_str()); name = temporary_beside(target_)) {
    if (errno != EEXIST) fail(errno);
  }
  temporary_ = std::move(name);
  registration_ = register_unfinished(temporary_.c_str());
}

OutputFile::Address OutputFile::address() const {
  if (target_.empty()) return {};
  if (!temporary_.empty()) return {std::filesystem::absolute(temporary_), ""};
  const std::string path = path_of_descriptor(descriptor_);
  return {path, identity_of(path)};
}

void OutputFile::name_temporary() {
  if (target_.empty() || !temporary_.empty()) return;
  const std::string path = path_of_descriptor(descriptor_);
  claim_name([&](const char* name) { return linkat(AT_FDCWD, path.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0; });
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
  if (registration_ != nullptr) registration_->store(nullptr);
}

void OutputFile::write(const void* data, std::size_t bytes) {
  const auto* next = static_cast<const char*>(data);
  while (bytes > 0) {
    const ssize_t written = ::write(descriptor_, next, bytes);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail(errno);
    next += written;
    bytes -= written;
  }
}

std::int64_t OutputFile::seek(std::int64_t offset, int whence) {
  const std::int64_t position = lseek(descriptor_, offset, whence);
  if (position < 0) fail(errno);
  return position;
}

void OutputFile::take_range(std::int64_t offset, std::int64_t bytes) {
  seek(offset, SEEK_SET);
  // Without a lock, an NFS client may write back whole pages, over its neighbours' bytes. Not all systems have locks.
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = bytes};
  if (bytes > 0) fcntl(descriptor_, F_SETLK, &range);
}

void OutputFile::commit() {
  name_temporary();
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (target_.empty()) return;
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  if (registration_ != nullptr) std::exchange(registration_, nullptr)->store(nullptr);
  temporary_.clear();
}

void OutputFile::fail(int error_number) const {
  fail_in_file(path_, "cannot write: " + std::generic_category().message(error_number));
}

void remove_unfinished_outputs() noexcept {
  for (const auto& entry : unfinished) {
    if (const char* path = entry.load()) unlink(path);
  }
}

}  // namespace weft::io
