#include "support/digest.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <link.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace weft {
namespace {

using Segment = ElfW(Phdr);

std::string_view build_id_among(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  while (notes.size() >= sizeof(ElfW(Nhdr))) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes.data());
    const std::size_t content = aligned(sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, note.n_namesz).starts_with(ELF_NOTE_GNU))
      return notes.substr(content, note.n_descsz);
    notes.remove_prefix(std::min(aligned(content + note.n_descsz), notes.size()));
  }
  return {};
}

struct Search {
  std::uintptr_t address;
  std::string_view found;
};

int search_object(dl_phdr_info* object, std::size_t /*size*/, void* context) {
  Search& search = *static_cast<Search*>(context);
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_it = [&](const Segment& segment) {
    return segment.p_type == PT_LOAD && search.address - (object->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_it)) return 0;
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE || !search.found.empty()) continue;
    const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    search.found = build_id_among({notes, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
  }
  return 1;
}

}  // namespace

std::string digest_of(std::initializer_list<std::string_view> parts) {
  std::string hashes;
  for (const std::string_view part : parts) {
    const XXH128_hash_t hash = XXH3_128bits(part.data(), part.size());
    hashes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
  }
  const XXH128_hash_t whole = XXH3_128bits(hashes.data(), hashes.size());
  return fmt::format("{:016x}{:016x}", whole.high64, whole.low64);
}

std::string_view build_id_at(const void* address) {
  Search search{reinterpret_cast<std::uintptr_t>(address)};
  dl_iterate_phdr(search_object, &search);
  return search.found;
}

}  // namespace weft
