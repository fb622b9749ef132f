#pragma once

#include <weft/detail/core.hpp>

#include "support/site.hpp"

namespace weft::api {

/// Null where the position says nothing about the user's code: it is absent, or lies in the standard library, as for an
/// operator applied by std::plus.
inline SitePtr site_of(detail::Position position) {
  if (position.file == nullptr || std::string_view(position.file).find("include/c++/") != std::string_view::npos) {
    return nullptr;
  }
  return std::make_shared<Site>(Site{std::make_shared<SourceFile>(SourceFile{position.file}), position.line});
}

}  // namespace weft::api
