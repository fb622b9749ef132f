#pragma once

#include "image/image.hpp"
#include "runtime/cpu_variant.hpp"

namespace weft::standalone {

/// The image that is linked into this library, ready for use.
struct Library {
  /// Loads it at the first call, and throws Error for as long as that fails.
  static const Library& instance();

  runtime::CpuVariant variant;
  image::Image image;
  std::unique_ptr<runtime::Machine> machine;
};

}  // namespace weft::standalone
