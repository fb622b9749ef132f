#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace weft::io {

/// A file that appears whole or not at all: bytes go to a temporary file beside it, which commit() renames.
/// Where the file system allows, that has no name until then, so that not even SIGKILL leaves it behind. A pipe or
/// device is written directly. Every failure throws Error.
class OutputFile {
 public:
  /// Where other processes find the temporary file.
  struct Address {
    std::string path;
    std::string identity;  ///< Of a file without a name, which only processes of this machine can reach. Or empty.
  };

  explicit OutputFile(std::string path);
  /// For writing into another process's temporary file. commit() then only closes it. Null if the file has no name
  /// and is out of reach.
  static std::unique_ptr<OutputFile> join(std::string path, const Address& address);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes the temporary file unless commit() succeeded.
  ~OutputFile();

  void write(const void* data, std::size_t bytes);
  void write(std::string_view bytes) { write(bytes.data(), bytes.size()); }
  /// Writes and clears the buffer, once that is worth a system call.
  void drain_if_large(std::string& buffer) {
    if (buffer.size() < std::size_t{1} << 18) return;
    write(buffer);
    buffer.clear();
  }
  /// As lseek.
  std::int64_t seek(std::int64_t offset, int whence);
  /// Moves to the part of a shared file that this process alone writes.
  void take_range(std::int64_t offset, std::int64_t bytes);
  void commit();

  /// Its path is empty for a pipe or device.
  Address address() const;
  /// Lets other machines reach the temporary file.
  void name_temporary();

  const std::string& path() const { return path_; }

 private:
  OutputFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  /// Calls `create` with new names until it succeeds.
  void claim_name(const std::function<bool(const char*)>& create);
  [[noreturn]] void fail(int error_number) const;

  std::string path_;
  std::string target_;     ///< `path_` with links followed. Empty unless commit() renames.
  std::string temporary_;  ///< Empty when there is none, or it has no name.
  int descriptor_ = -1;
  std::atomic<const char*>* registration_ = nullptr;
};

/// Removes the temporary files of all unfinished OutputFiles. Safe in a signal handler that then ends the process.
void remove_unfinished_outputs() noexcept;

}  // namespace weft::io
