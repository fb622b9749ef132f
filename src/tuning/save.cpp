#include "tuning/save.hpp"

#include <fmt/core.h>

#include "io/output_file.hpp"
#include "support/site.hpp"

namespace weft::tuning {

void prepare_to_save(const runtime::Identity& identity) {
  const std::filesystem::path path = runtime::profile_path(identity);
  if (path.empty()) fail_at(nullptr, "there is no cache folder for profiles; set WEFT_CACHE_DIR");
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (error)
    fail_at(nullptr, fmt::format("cannot make the folder {}: {}", path.parent_path().string(), error.message()));
  const runtime::ProfileReading old = runtime::read_profile(identity);
  if (old.is_newer) {
    fail_at(nullptr,
            fmt::format("a newer Weft wrote the profile {}; remove it, or name another folder in WEFT_CACHE_DIR",
                        path.string()));
  }
  if (!old.warning.empty()) fmt::print(stderr, "warning: {}\n", old.warning);
  const io::OutputFile can_be_written(path);
}

std::string save_profile(const runtime::Identity& identity, const runtime::Model& model) {
  prepare_to_save(identity);
  std::string path = runtime::profile_path(identity);
  const std::string text = runtime::profile_text(identity, model);
  io::OutputFile file(path);
  file.write(text);
  file.commit();
  runtime::adopt_model(identity, model);
  return path;
}

}  // namespace weft::tuning
