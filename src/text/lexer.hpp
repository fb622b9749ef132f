#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/site.hpp"

namespace weft::text {

using SourcePtr = std::shared_ptr<const SourceFile>;

/// Both count from 1; a column counts characters.
struct Position {
  int line = 1;
  int column = 1;
};

struct Token {
  /// Reserved words are symbols.
  enum class Kind : std::uint8_t { Name, Number, String, Symbol, End };

  Kind kind = Kind::End;
  std::string_view text;  ///< A piece of the source's text.
  Position position;
  std::size_t partner = 0;  ///< For "(", the place of its ")" among the tokens; 0 if it has none.
};

/// The last token is End. Throws Error at the first thing that is no token.
std::vector<Token> tokenize(const SourcePtr& source);

/// The text that a String token stands for.
std::string unquote(std::string_view token);

SitePtr site_at(const SourcePtr& source, Position position, std::string function = {}, SitePtr caller = {});

}  // namespace weft::text
