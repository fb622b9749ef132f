#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft::runtime {

/// Compiled kernels that outlive the process, a file for each. Any number of threads and processes may share a folder,
/// and none waits for another. Whatever is wrong with the folder or an entry only makes for a miss.
///
/// A key is a digest_of all that the code depends on, apart from Weft's own build, which the cache adds.
class DiskCache {
 public:
  /// One that is switched off.
  DiskCache() = default;
  DiskCache(std::string folder, std::int64_t limit) : folder_(std::move(folder)), limit_(limit) {}
  /// As the environment says now. Throws Error for a setting that makes no sense.
  static DiskCache of_user();

  std::optional<std::string> find(std::string_view key) const;
  /// Makes room by removing what has gone unused for longest.
  void store(std::string_view key, std::string_view code) const;
  /// Whether storing has a chance, for callers who would first have to work for the code.
  bool takes_entries() const;

  struct Summary {
    std::string folder;
    std::int64_t entries = 0;
    std::int64_t bytes = 0;  ///< In whole disk blocks.
    std::int64_t limit = 0;
    std::string problem;  ///< Why no kernels are added, if none are.
  };

  Summary summary() const;
  /// Removes the entries of every build and nothing else, and tells what there was. Throws Error if some remain.
  Summary clear() const;

 private:
  /// Null if it is on.
  const char* why_off() const;

  std::string folder_;
  std::int64_t limit_ = 0;
};

}  // namespace weft::runtime
