#include "io/source.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "io/allocate.hpp"
#include "io/progress.hpp"

namespace weft::io {
namespace {

struct Descriptor {
  const int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

[[noreturn]] void fail_to_read(const Source& source) {
  source.fail("cannot read: " + std::generic_category().message(errno));
}

bool map_into(Source& source, int file, std::size_t size) {
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (start == MAP_FAILED) return false;
  source.owner = std::shared_ptr<void>(start, [size](void* mapping) { munmap(mapping, size); });
  source.bytes = {static_cast<const char*>(start), size};
  return true;
}

/// A pipe has no size to expect, and gives 0.
void read_into(Source& source, int file, std::size_t expected, bool is_device) {
  constexpr std::size_t kLongestRead = std::size_t{4} << 20;
  const bool is_typed = isatty(file) == 1;
  Progress progress(source, expected);
  runtime::StorageRef storage = allocate_for(source.name, expected + 4096);
  std::size_t size = 0;
  while (true) {
    if (size == storage->size) {
      if (is_device && !is_typed) source.fail("this is a device, not a file");
      runtime::StorageRef larger = allocate_for(source.name, 2 * size);
      std::memcpy(larger->data, storage->data, size);
      storage = std::move(larger);
    }
    const ssize_t got = read(file, storage->data + size, std::min(storage->size - size, kLongestRead));
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_to_read(source);
    size += got;
    if (!is_typed) progress.reach(size);
  }
  runtime::shrink(storage, size);
  source.hold(std::move(storage), size);
}

}  // namespace

void Source::hold(runtime::StorageRef storage, std::size_t size) {
  bytes = {reinterpret_cast<const char*>(storage->data), size};
  owner = std::make_shared<runtime::StorageRef>(std::move(storage));
}

void Source::fail(std::string_view cause) const { fail_in_file(name, cause); }

void Source::require_within_limit(std::uint64_t count, std::uint64_t width, std::string_view what) const {
  constexpr std::uint64_t kBeyondAnyMemory = std::uint64_t{1} << 56;
  if (width == 0 || count <= std::min(options.max_bytes, kBeyondAnyMemory) / width) return;
  fail(fmt::format("{} would take {:.0f} bytes, and the limit is {}; --max-bytes raises it", what,
                   static_cast<double>(count) * static_cast<double>(width), options.max_bytes));
}

void Source::note(std::string_view place, std::string_view text) const {
  const std::string line = fmt::format("{}: note: {}", place, text);
  if (options.on_note) return options.on_note(line);
  Progress::erase();
  std::fprintf(stderr, "%s\n", line.c_str());
}

Source open_source(const std::string& path, const FileOptions& options, std::size_t least_mapped) {
  const bool is_input = path == kStandardInput;
  Source source{.name = is_input ? "<stdin>" : path, .options = options};
  const Descriptor file{is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) fail_to_read(source);
  const std::size_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
  const bool maps = options.map && size >= least_mapped && lseek(file.number, 0, SEEK_CUR) == 0;
  if (!maps || !map_into(source, file.number, size)) read_into(source, file.number, size, S_ISCHR(status.st_mode));
  if (source.bytes.empty()) source.fail("the file is empty");
  return source;
}

}  // namespace weft::io
