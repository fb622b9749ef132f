#pragma once

#include <cstring>
#include <weft/detail/core.hpp>

#include "support/site.hpp"

namespace weft::api {

/// Null where the position says nothing about the user's code: it is absent, or lies in Weft's headers or the standard
/// library's, as for an operator applied by std::plus.
inline SitePtr site_of(detail::Position position) {
  if (position.file == nullptr) return nullptr;
  for (const char* library : {"include/weft/", "include/c++/"}) {
    if (std::strstr(position.file, library) != nullptr) return nullptr;
  }
  return std::make_shared<Site>(Site{std::make_shared<SourceFile>(SourceFile{position.file}), position.line});
}

}  // namespace weft::api
