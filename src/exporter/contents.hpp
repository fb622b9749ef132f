#pragma once

#include "exporter/interface.hpp"

namespace weft::exporter {

struct HostKernel {
  std::string symbol;
  std::string object;
};

/// What goes into a library beside the runtime.
struct Contents {
  image::Image image;  ///< But for its texts.
  image::TextPoolWriter texts;
  std::vector<HostKernel> kernels;

  bool calls_sleef() const;
};

/// Plans each function in every way that a machine may need, and finishes every kernel of those plans.
Contents compile_contents(const Library& library, const Interface& interface);

}  // namespace weft::exporter
