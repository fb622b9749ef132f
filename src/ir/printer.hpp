#pragma once

#include <string>

#include "ir/module.hpp"

namespace weft::ir {

/// "f32" or "f32[_, _]"
std::string to_string(Type type);
std::string_view name_of(Kind kind);
std::string to_string(const Module& module);

}  // namespace weft::ir
