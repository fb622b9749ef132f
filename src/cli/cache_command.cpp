#include "cli/cache_command.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/json_line.hpp"
#include "runtime/disk_cache.hpp"
#include "text/wording.hpp"

namespace weft::cli {
namespace {

using Json = nlohmann::json;
using Summary = runtime::DiskCache::Summary;

std::string size_text(std::int64_t bytes) {
  constexpr const char* kUnits[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto count = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; count >= 1024 && unit + 1 < std::size(kUnits); ++unit) count /= 1024;
  return fmt::format("{:.4g} {}", count, kUnits[unit]);
}

std::string state_text(const Summary& cache, bool as_json) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  if (as_json) {
    return json_line({{"folder", or_null(cache.folder)},
                      {"kernels", cache.entries},
                      {"bytes", cache.bytes},
                      {"limit_bytes", cache.limit},
                      {"problem", or_null(cache.problem)}});
  }
  return fmt::format("folder   {}\nkernels  {}\nsize     {}\nlimit    {}\n{}",
                     cache.folder.empty() ? "none" : cache.folder, cache.entries, size_text(cache.bytes),
                     size_text(cache.limit),
                     cache.problem.empty() ? "" : fmt::format("No kernels are added: {}.\n", cache.problem));
}

std::string removal_text(const Summary& removed, bool as_json) {
  if (as_json) return json_line({{"removed_kernels", removed.entries}, {"removed_bytes", removed.bytes}});
  return fmt::format("Removed {} ({}).\n", text::counted(removed.entries, "kernel"), size_text(removed.bytes));
}

}  // namespace

void cache(const Request& request, const Console& console) {
  const runtime::DiskCache kernels = runtime::DiskCache::of_user();
  console.out(request.operands.empty() ? state_text(kernels.summary(), request.json)
                                       : removal_text(kernels.clear(), request.json));
}

}  // namespace weft::cli
