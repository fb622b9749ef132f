#pragma once

#include <filesystem>
#include <optional>

#include "runtime/model.hpp"

/// Tuned models, as JSON files in the cache folder.
namespace weft::runtime {

constexpr int kProfileVersion = 1;

/// What a profile was measured on, and is good for.
struct Identity {
  std::string kind;  ///< "cpu", "cuda" or "opencl".
  std::string model;
  std::string driver;
  int threads = 1;  ///< Of a device, its compute units.

  bool operator==(const Identity&) const = default;
};

Identity identity_of(int threads);
Identity identity_of(const drivers::Properties& device);

/// Empty if there is no cache_folder.
std::filesystem::path profile_folder();
std::filesystem::path profile_path(const Identity& identity);

std::string profile_text(const Identity& identity, const Model& model);

struct ProfileReading {
  std::optional<Model> model;
  std::string warning;    ///< Why a file that is there was of no use.
  bool is_newer = false;  ///< A later version of Weft wrote it, so it must stay.
};

/// Renames a damaged or foreign file to end in ".bad". Never throws for what a file holds.
ProfileReading read_profile(const Identity& identity);

/// The models in the sound profiles of all OpenCL devices that have been tuned. It loads no driver.
std::vector<Model> stored_opencl_models();

/// Makes `model_of` give this from now on.
void adopt_model(const Identity& identity, const Model& model);

}  // namespace weft::runtime
