#pragma once

#include <memory>
#include <weft/file_options.hpp>

#include "runtime/storage.hpp"

namespace weft::io {

/// The bytes of a data file, or of a member of an archive.
struct Source {
  std::string name;  ///< As messages show it.
  std::string_view bytes;
  std::shared_ptr<const void> owner;  ///< Keeps `bytes` alive. If it is null, no result refers to them.
  FileOptions options;

  /// Makes the first `size` bytes of the storage the source's.
  void hold(runtime::StorageRef storage, std::size_t size);
  [[noreturn]] void fail(std::string_view cause) const;
  /// Fails unless `count` items of `width` bytes are within FileOptions::max_bytes.
  void require_within_limit(std::uint64_t count, std::uint64_t width, std::string_view what) const;
  /// Tells the user of something that was left out or assumed.
  void note(std::string_view place, std::string_view text) const;
};

constexpr std::string_view kStandardInput = "-";
/// A smaller file is copied, so that it may change afterwards.
constexpr std::size_t kLeastMappedBytes = std::size_t{16} << 20;

/// Maps or reads a file or a pipe. Throws Error if it is empty.
Source open_source(const std::string& path, const FileOptions& options, std::size_t least_mapped = kLeastMappedBytes);

}  // namespace weft::io
