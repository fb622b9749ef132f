#include "image/compression.hpp"

#include <zlib.h>

#include <cstdint>
#include <cstring>

#include "support/site.hpp"

namespace weft::image {
namespace {

/// The expanded size comes first.
using Size = std::uint64_t;
constexpr Size kBestRatio = 1032;  ///< Of deflate.

Bytef* to_zlib(char* bytes) { return reinterpret_cast<Bytef*>(bytes); }
const Bytef* to_zlib(const char* bytes) { return reinterpret_cast<const Bytef*>(bytes); }

}  // namespace

std::string compressed(std::string_view bytes) {
  const Size size = bytes.size();
  uLongf length = compressBound(size);
  std::string packed(sizeof size + length, '\0');
  std::memcpy(packed.data(), &size, sizeof size);
  if (compress(to_zlib(packed.data() + sizeof size), &length, to_zlib(bytes.data()), size) != Z_OK)
    throw std::bad_alloc();
  packed.resize(sizeof size + length);
  return packed;
}

std::string expanded(std::string_view bytes) {
  Size size = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&size), sizeof size));
  std::string whole(size <= kBestRatio * bytes.size() ? size : 0, '\0');
  uLongf length = whole.size();
  const int code = uncompress(to_zlib(whole.data()), &length, to_zlib(bytes.data()), bytes.size());
  if (code == Z_MEM_ERROR) throw std::bad_alloc();
  if (code != Z_OK || length != size) fail_at(nullptr, "the stored program is damaged");
  return whole;
}

}  // namespace weft::image
