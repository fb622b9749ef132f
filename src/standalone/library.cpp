#include "standalone/library.hpp"

#include "drivers/cuda_ptx.hpp"
#include "image/compression.hpp"
#include "runtime/services.hpp"
#include "runtime/this_machine.hpp"
#include "standalone/carried_library.hpp"
#include "standalone/linked.hpp"

namespace weft::standalone {
namespace {

void* address_of(const std::string& import) {
  if (void* const service = runtime::services::address_of(import)) return service;
  static const CarriedLibrary sleef("SLEEF", image::expanded({weft__sleef, weft__sleef_end}));
  return sleef.address_of(import);
}

void offer_ptx(const image::Image& image) {
  const auto find = [&image](const std::string& source) -> std::optional<std::string> {
    for (const image::Ptx::Translation& each : image.ptx.translations) {
      if (image.texts.text(each.source) == source) return image.texts.text(each.ptx);
    }
    return std::nullopt;
  };
  drivers::cuda::ready_ptx() = {{image.ptx.cuda_major, image.ptx.cuda_minor}, image.ptx.capability, find};
}

const Library* load() {
  auto library = std::make_unique<Library>(Library{runtime::asked_cpu_variant().value_or(runtime::best_cpu_variant()),
                                                   image::from_bytes(image::expanded({weft__image, weft__image_end})),
                                                   runtime::make_this_machine({"cpu"})});
  void** slot = weft__imports;
  for (const std::string& import : library->image.imports) *slot++ = address_of(import);
  if (library->image.ptx.capability > 0) offer_ptx(library->image);
  return library.release();
}

}  // namespace

const Library& Library::instance() {
  // Never destroyed, so that the host program's static destructors may still call it.
  static const Library* const library = load();
  return *library;
}

}  // namespace weft::standalone
