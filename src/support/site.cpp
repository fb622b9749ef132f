#include "support/site.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace weft {

namespace {

constexpr int kWidestExcerpt = 160;
constexpr int kMostCallsShown = 12;

std::string_view line_of(std::string_view text, int line) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (; line > 1; --line) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

/// The source line, cut to a window if it is long, and a caret under the column.
std::string excerpt(const Site& site) {
  const std::string_view line = line_of(site.file->text, site.line);
  if (line.empty() || site.column < 1) return {};
  const int first = site.column > kWidestExcerpt ? site.column - kWidestExcerpt / 2 : 1;
  std::string shown = first > 1 ? "..." : "";
  std::string indent(shown.size(), ' ');
  int column = 0;
  for (const char byte : line) {
    const bool starts_character = (byte & 0xC0) != 0x80;
    column += starts_character ? 1 : 0;
    if (column < first) continue;
    if (column >= first + kWidestExcerpt) {
      shown += "...";
      break;
    }
    shown += byte;
    if (starts_character && column < site.column) indent += byte == '\t' ? '\t' : ' ';
  }
  return fmt::format("\n  {}\n  {}^", shown, indent);
}

std::string calls_leading_to(const Site& site) {
  std::string text;
  int count = 0;
  for (const Site* inner = &site; inner->caller; inner = inner->caller.get()) {
    if (++count > kMostCallsShown) continue;
    const std::string callee = inner->function.empty() ? "" : "in " + inner->function + ", ";
    text += fmt::format("\n  {}called from {}", callee, position_of(*inner->caller));
  }
  if (count > kMostCallsShown) text += fmt::format("\n  and {} more calls", count - kMostCallsShown);
  return text;
}

}  // namespace

std::string position_of(const Site& site) {
  std::string text = site.file ? site.file->name : "<unknown>";
  if (site.line > 0) text += fmt::format(":{}", site.line);
  if (site.column > 0) text += fmt::format(":{}", site.column);
  return text;
}

std::string describe_error(const SitePtr& site, std::string_view message) {
  if (!site || !site->file) return fmt::format("error: {}", message);
  return fmt::format("{}: error: {}{}{}", position_of(*site), message, excerpt(*site), calls_leading_to(*site));
}

void fail_at(const SitePtr& site, std::string_view message) { throw Error(describe_error(site, message)); }

void internal_fault(std::string_view message) {
  throw InternalError(fmt::format("internal error in Weft: {}", message));
}

}  // namespace weft
