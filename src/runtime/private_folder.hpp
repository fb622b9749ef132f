#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::runtime {

/// An open folder that no other user can change, so that code from it may be run. All work goes through the handle that
/// was checked, so it does not matter who can change the folders above. Where a file cannot be used, nothing is thrown.
class PrivateFolder {
 public:
  struct File {
    std::string name;
    std::int64_t bytes = 0;
    std::int64_t used = 0;  ///< When it was last written or read, in nanoseconds.
  };

  /// Makes it first if `creates`. One that is missing or has a flaw is empty, and takes no files.
  PrivateFolder(const std::string& path, bool creates);
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  /// Why it cannot be used, as in "belongs to another user". Being missing is no flaw.
  const std::string& flaw() const { return flaw_; }
  std::vector<File> files() const;

  /// Only a plain file that no other user can change, of at most that many bytes.
  std::optional<std::string> read(const std::string& name, std::int64_t most_bytes) const;
  /// Readers see the old bytes or all the new ones. Meanwhile they lie in a file whose name starts with `name`.
  bool replace(const std::string& name, std::string_view bytes) const;
  /// Adds that many zeros in one step, whatever other processes add, and gives the new length.
  std::optional<std::int64_t> lengthen(const std::string& name, std::int64_t bytes) const;
  void resize(const std::string& name, std::int64_t bytes) const;
  /// Whether it is gone. If not, errno says why.
  bool remove(const std::string& name) const;

 private:
  int handle_ = -1;
  std::string flaw_;
};

}  // namespace weft::runtime
