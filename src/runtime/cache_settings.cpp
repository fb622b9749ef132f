#include "runtime/cache_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>

#include "runtime/resources.hpp"
#include "support/site.hpp"

namespace weft::runtime {
namespace {

constexpr std::int64_t kDefaultLimit = std::int64_t{256} << 20;

/// K, KB and KiB all stand for 2^10 bytes.
std::optional<int> bits_of_unit(std::string unit) {
  std::erase(unit, ' ');
  for (char& letter : unit) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  if (unit.empty() || unit == "B") return 0;
  const std::size_t power = std::string_view("KMGT").find(unit[0]);
  unit.erase(0, 1);
  if (power == std::string_view::npos || !(unit.empty() || unit == "B" || unit == "IB")) return std::nullopt;
  return 10 * (static_cast<int>(power) + 1);
}

}  // namespace

std::string cache_folder(const char* name) {
  using Path = std::filesystem::path;
  if (const Path own = from_environment("WEFT_CACHE_DIR"); !own.empty()) return own / name;
  if (const Path shared = from_environment("XDG_CACHE_HOME"); shared.is_absolute()) return shared / "weft" / name;
  const Path home = from_environment("HOME");
  return home.empty() ? home : home / ".cache/weft" / name;
}

std::int64_t cache_limit() {
  constexpr double kEndless = 0x1p60;
  const std::string text = from_environment("WEFT_CACHE_SIZE");
  if (text.empty()) return kDefaultLimit;
  double count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::optional<int> bits = bits_of_unit(end);
  if (error != std::errc() || !(count >= 0) || !bits) {
    fail_at(nullptr,
            fmt::format("WEFT_CACHE_SIZE must be a size such as 500M or 2GiB, or 0 for no cache, not '{}'", text));
  }
  return static_cast<std::int64_t>(std::min(std::ldexp(count, *bits), kEndless));
}

}  // namespace weft::runtime
