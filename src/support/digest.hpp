#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace weft {

constexpr std::size_t kDigestLength = 32;

/// A 128-bit hash in hexadecimal, the same in every build. Moving a border between parts changes it.
std::string digest_of(std::initializer_list<std::string_view> parts);

/// The linker's checksum of the program or library that holds the address. Empty if it was linked without one.
std::string_view build_id_at(const void* address);

}  // namespace weft
