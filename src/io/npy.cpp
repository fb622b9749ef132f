#include "io/npy.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <system_error>

#include "io/allocate.hpp"
#include "io/npy_header.hpp"
#include "io/output_file.hpp"

namespace weft::io {
namespace {

using runtime::Datum;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 1 << 20;
constexpr std::size_t kDataAlignment = 64;

class InputFile {
 public:
  explicit InputFile(const std::string& path) : path_(path), file_(std::fopen(path.c_str(), "rbe")) {
    if (!file_) fail_to_read();
    std::setvbuf(file_.get(), nullptr, _IONBF, 0);  // The data goes straight to its storage.
  }

  /// Fewer bytes only at the end of the file.
  std::size_t read_some(void* to, std::size_t bytes) {
    const std::size_t got = std::fread(to, 1, bytes, file_.get());
    if (std::ferror(file_.get()) != 0) fail_to_read();
    position_ += got;
    return got;
  }

  void read(void* to, std::size_t bytes, std::string_view part) {
    const std::size_t got = read_some(to, bytes);
    if (got < bytes) truncated(part, bytes, got);
  }

  /// Refuses a false size before it is allocated. A pipe has no size to tell, and passes.
  void require_remaining(std::size_t bytes, std::string_view part) const {
    std::error_code unknown;
    const std::uintmax_t size = std::filesystem::file_size(path_, unknown);
    if (!unknown && size - position_ < bytes) truncated(part, bytes, size - position_);
  }

  const std::string& path() const { return path_; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[noreturn]] void fail_to_read() const {
    fail_in_file(path_, "cannot read: " + std::generic_category().message(errno));
  }

  [[noreturn]] void truncated(std::string_view part, std::size_t needed, std::size_t present) const {
    fail_in_file(path_, fmt::format("the file is truncated: its {} needs {} bytes, but has {}", part, needed, present));
  }

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  std::size_t position_ = 0;
};

NpyHeader read_header(InputFile& file) {
  std::string magic(kMagic.size(), '\0');
  if (file.read_some(magic.data(), magic.size()) == 0) fail_in_file(file.path(), "the file is empty");
  if (magic.starts_with("PK")) fail_in_file(file.path(), "this is a zip archive such as .npz, not a .npy file");
  if (magic != kMagic) fail_in_file(file.path(), "this is not a .npy file: it does not start with \\x93NUMPY");

  std::array<std::uint8_t, 2> version{};
  file.read(version.data(), version.size(), "version");
  if (version[0] < 1 || version[0] > 3) {
    fail_in_file(file.path(), fmt::format("unknown .npy version {}.{}; Weft reads 1 to 3", version[0], version[1]));
  }

  std::array<std::uint8_t, 4> digits{};
  file.read(digits.data(), version[0] == 1 ? 2 : 4, "header length");
  std::size_t length = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) length = length << 8 | *digit;
  if (length > kLongestHeader) fail_in_file(file.path(), fmt::format("a header of {} bytes is too long", length));

  std::string text(length, '\0');
  file.read(text.data(), length, "header");
  return parse_npy_header(text, file.path());
}

std::size_t data_bytes(const NpyHeader& header, std::string_view path) {
  if (std::find(header.shape.begin(), header.shape.end(), 0) != header.shape.end()) return 0;
  std::int64_t bytes = byte_size(header.element);
  for (const std::int64_t size : header.shape) {
    if (__builtin_mul_overflow(bytes, size, &bytes)) fail_in_file(path, "the array's size does not fit in 64 bits");
  }
  return bytes;
}

void swap_bytes(std::byte* data, std::size_t bytes, int width) {
  for (std::byte* element = data; element != data + bytes; element += width) std::reverse(element, element + width);
}

/// NumPy takes any byte but 0 as true, while generated code relies on 1.
void normalise_bools(std::byte* data, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) data[i] = std::min(data[i], std::byte{1});
}

/// Copies elements whose first axis varies fastest into row-major order. `stride` is in bytes.
std::byte* copy_reversing_axes(const std::byte* from, std::span<const std::int64_t> shape, std::int64_t stride,
                               int width, std::byte* to) {
  for (std::int64_t i = 0; i < shape.front(); ++i, from += stride) {
    if (shape.size() > 1) {
      to = copy_reversing_axes(from, shape.subspan(1), stride * shape.front(), width, to);
    } else {
      std::memcpy(to, from, width);
      to += width;
    }
  }
  return to;
}

}  // namespace

Datum read_npy(const std::string& path) {
  InputFile file(path);
  const NpyHeader header = read_header(file);
  if (header.shape.size() > runtime::kMaxRank) {
    fail_in_file(path, fmt::format("the array has rank {}; the limit is {}", header.shape.size(), runtime::kMaxRank));
  }
  const int width = byte_size(header.element);
  const std::size_t bytes = data_bytes(header, path);
  file.require_remaining(bytes, "data");

  runtime::StorageRef storage = allocate_for(path, bytes);
  file.read(storage->data, bytes, "data");
  if (header.swapped) swap_bytes(storage->data, bytes, width);
  if (header.element == ScalarType::Bool) normalise_bools(storage->data, bytes);
  if (header.fortran_order && header.shape.size() > 1 && bytes > 0) {
    runtime::StorageRef reordered = allocate_for(path, bytes);
    copy_reversing_axes(storage->data, header.shape, width, width, reordered->data);
    storage = std::move(reordered);
  }

  if (header.shape.empty()) return {.scalar = Scalar::load(header.element, storage->data)};
  Datum datum{.scalar = {header.element}, .rank = static_cast<int>(header.shape.size()), .storage = std::move(storage)};
  std::copy(header.shape.begin(), header.shape.end(), datum.sizes.begin());
  return datum;
}

void write_npy(const std::string& path, const Datum& datum) {
  constexpr std::size_t kPrefixSize = kMagic.size() + 4;
  std::string header = format_npy_header(datum.element(), datum.shape());
  header.append(kDataAlignment - 1 - (kPrefixSize + header.size()) % kDataAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(header.size()),
                                          static_cast<char>(header.size() >> 8)};
  header.insert(0, std::string(kMagic) + version_and_length);

  OutputFile file(path);
  file.write(header.data(), header.size());
  if (datum.rank == 0) {
    std::uint64_t element = 0;
    datum.scalar.store(&element);
    file.write(&element, byte_size(datum.element()));
  } else if (datum.count() > 0) {
    file.write(datum.data(), datum.count() * byte_size(datum.element()));
  }
  file.commit();
}

}  // namespace weft::io
