#pragma once

#include <cstdint>

namespace weft::image {

/// What the functions of an exported library return. The numbers never change.
enum class Status : std::uint8_t { Ok, ProgramError, BadArgument, OutOfMemory, DeviceError, InternalError };

}  // namespace weft::image
