#pragma once

#include <string>
#include <string_view>

namespace weft::image {

std::string compressed(std::string_view bytes);
/// Throws Error unless the bytes are as `compressed` gave them.
std::string expanded(std::string_view bytes);

}  // namespace weft::image
