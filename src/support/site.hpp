#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <weft/error.hpp>

namespace weft {

struct SourceFile {
  std::string name;
  std::string text;  ///< Empty when the text is not at hand, as for C++.
};

struct Site;
using SitePtr = std::shared_ptr<const Site>;

/// A place in the user's source, and the calls that led there.
struct Site {
  std::shared_ptr<const SourceFile> file;
  int line = 0;
  int column = 0;        ///< In characters from 1; 0 if unknown.
  std::string function;  ///< The definition that holds this place; may be empty.
  SitePtr caller;        ///< Where `function` was called.
};

/// "FILE:LINE:COLUMN"
std::string position_of(const Site& site);

/// "FILE:LINE:COLUMN: error: message", then the source line with a caret, then the calls. `site` may be null.
std::string describe_error(const SitePtr& site, std::string_view message);

/// Throws weft::Error, for a user's mistake.
[[noreturn]] void fail_at(const SitePtr& site, std::string_view message);

/// Throws weft::InternalError, for a fault of ours.
[[noreturn]] void internal_fault(std::string_view message);

}  // namespace weft
