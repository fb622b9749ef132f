#include "runtime/disk_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "runtime/cache_settings.hpp"
#include "runtime/private_folder.hpp"
#include "support/digest.hpp"
#include "support/site.hpp"

namespace weft::runtime {
namespace {

using File = PrivateFolder::File;

/// An entry is this line with the format's version, a checksum of its name and code, and the code.
constexpr std::string_view kFormat = "weft kernel 1\n";
constexpr std::size_t kHeaderBytes = kFormat.size() + kDigestLength;
constexpr std::string_view kExtension = ".kernel";
constexpr std::int64_t kBlockBytes = 4096;
constexpr std::int64_t kLargestEntry = std::int64_t{256} << 20;

/// The length of this file is the number of blocks in use. Appending needs no lock, and spares most stores a listing.
constexpr const char* kTally = "blocks-in-use";

std::string_view own_build_id() {
  static const std::string_view kId = build_id_at(&kId);
  return kId;
}

std::string name_of(std::string_view key) { return digest_of({own_build_id(), key}) + std::string(kExtension); }

std::string header_of(const std::string& name, std::string_view code) {
  return std::string(kFormat) + digest_of({name, code});
}

std::int64_t blocks_of(std::int64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

/// With the unfinished ones, which a process that was killed may have left.
std::vector<File> entries_in(const PrivateFolder& folder) {
  std::vector<File> files = folder.files();
  std::erase_if(files, [](const File& file) {
    return file.name.find_first_not_of("0123456789abcdef") != kDigestLength ||
           file.name.compare(kDigestLength, kExtension.size(), kExtension) != 0;
  });
  return files;
}

std::int64_t blocks_of(const std::vector<File>& entries) {
  std::int64_t blocks = 0;
  for (const File& entry : entries) blocks += blocks_of(entry.bytes);
  return blocks;
}

/// Counts afresh. If there are too many blocks it frees some to spare, so that the next stores need not come here.
void trim(const PrivateFolder& folder, std::int64_t most_blocks) {
  const std::int64_t tally = folder.lengthen(kTally, 0).value_or(0);
  std::vector<File> entries = entries_in(folder);
  std::int64_t blocks = blocks_of(entries);
  const std::int64_t wanted = blocks > most_blocks ? most_blocks - most_blocks / 8 : blocks;
  std::ranges::sort(entries, {}, &File::used);
  for (const File& entry : entries) {
    if (blocks > wanted && folder.remove(entry.name)) blocks -= blocks_of(entry.bytes);
  }
  const std::int64_t added_meanwhile = folder.lengthen(kTally, 0).value_or(0) - tally;
  folder.resize(kTally, blocks + std::max<std::int64_t>(added_meanwhile, 0));
}

/// Why files could not be made in the folder, or in the nearest one above it if it is missing. Empty if they could.
std::string why_unwritable(std::filesystem::path folder) {
  while (eaccess(folder.empty() ? "." : folder.c_str(), W_OK) != 0) {
    if (errno != ENOENT || folder.empty()) return "cannot be written: " + std::generic_category().message(errno);
    folder = folder.parent_path();
  }
  return {};
}

}  // namespace

DiskCache DiskCache::of_user() { return {cache_folder("kernels"), cache_limit()}; }

const char* DiskCache::why_off() const {
  if (limit_ < kBlockBytes) return "WEFT_CACHE_SIZE switches the cache off";
  if (folder_.empty()) return "none of WEFT_CACHE_DIR, XDG_CACHE_HOME and HOME is set";
  return own_build_id().empty() ? "this Weft was linked without --build-id, so its kernels cannot be told apart"
                                : nullptr;
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (why_off() != nullptr) return std::nullopt;
  const std::string name = name_of(key);
  const std::optional<std::string> entry = PrivateFolder(folder_, false).read(name, kLargestEntry);
  if (!entry || entry->size() < kHeaderBytes) return std::nullopt;
  std::string code = entry->substr(kHeaderBytes);
  if (!entry->starts_with(header_of(name, code))) return std::nullopt;
  return code;
}

void DiskCache::store(std::string_view key, std::string_view code) const {
  if (why_off() != nullptr) return;
  const std::int64_t blocks = blocks_of(static_cast<std::int64_t>(kHeaderBytes + code.size()));
  const std::int64_t most_blocks = limit_ / kBlockBytes;
  if (blocks > std::min(most_blocks, kLargestEntry / kBlockBytes)) return;
  const std::string name = name_of(key);
  const PrivateFolder folder(folder_, true);
  if (!folder.replace(name, header_of(name, code).append(code))) return;
  // A tally that is new knows nothing of older entries.
  const std::optional<std::int64_t> tally = folder.lengthen(kTally, blocks);
  if (!tally || *tally == blocks || *tally > most_blocks) trim(folder, most_blocks);
}

bool DiskCache::takes_entries() const {
  return why_off() == nullptr && PrivateFolder(folder_, false).flaw().empty() && why_unwritable(folder_).empty();
}

DiskCache::Summary DiskCache::summary() const {
  const PrivateFolder folder(folder_, false);
  const std::vector<File> entries = entries_in(folder);
  Summary summary{folder_, std::ssize(entries), blocks_of(entries) * kBlockBytes, limit_};
  const std::string flaw = folder.flaw().empty() ? why_unwritable(folder_) : folder.flaw();
  if (!flaw.empty()) summary.problem = "the folder " + flaw;
  if (const char* cause = why_off()) summary.problem = cause;
  return summary;
}

DiskCache::Summary DiskCache::clear() const {
  Summary before = summary();
  const PrivateFolder folder(folder_, false);
  if (!folder.flaw().empty()) fail_at(nullptr, fmt::format("the cache folder {} {}", folder_, folder.flaw()));
  for (const File& entry : entries_in(folder)) {
    if (folder.remove(entry.name)) continue;
    const std::string cause = std::generic_category().message(errno);
    fail_at(nullptr, fmt::format("cannot remove {}/{}: {}", folder_, entry.name, cause));
  }
  folder.remove(kTally);
  return before;
}

}  // namespace weft::runtime
