#include "image/image.hpp"

#include "image/archive.hpp"

namespace weft::image {
namespace {

constexpr std::string_view kMagic = "weft image\n";

template <class T>
std::string write(const T& value) {
  Writer writer;
  writer.bytes = kMagic;
  writer.put(kVersion);
  writer.put(value);
  return std::move(writer.bytes);
}

template <class T>
T read(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) fail_at(nullptr, "this is not a stored program");
  Reader reader(bytes.substr(kMagic.size()));
  if (const int version = reader.next<int>(); version != kVersion) {
    fail_at(nullptr, "the stored program has version " + std::to_string(version) + ", and this runtime reads " +
                         std::to_string(kVersion));
  }
  T value = reader.next<T>();
  reader.finish();
  return value;
}

}  // namespace

std::string to_bytes(const Image& image) { return write(image); }

Image from_bytes(std::string_view bytes) { return read<Image>(bytes); }

bool has_callback(const ForeignCall& call) {
  return std::ranges::any_of(call.code.versions, [](const auto& version) { return version.call != nullptr; });
}

runtime::Plan round_trip(const runtime::Plan& plan) { return read<runtime::Plan>(write(plan)); }

}  // namespace weft::image
