#include "text/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace weft::text {
namespace {

/// How many insertions, deletions, replacements and swaps of neighbours turn one text into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> old = older;
  std::vector<std::size_t> row = older;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string abridged(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  std::size_t end = limit;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Not in the middle of a character.
  return std::string(text.substr(0, end)) + "...";
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string suggestion(std::string_view wrong, const std::vector<std::string_view>& candidates) {
  std::string_view best;
  std::size_t least = wrong.size() / 3 + 2;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kLongestQuote || wrong.size() >= candidate.size() + least) continue;
    const bool is_abbreviation = candidate.size() >= 3 && wrong.starts_with(candidate.substr(0, 3)) &&
                                 (wrong.starts_with(candidate) || candidate.starts_with(wrong));
    const std::size_t distance = edit_distance(wrong, candidate);
    const bool is_near = distance < least && distance < std::max(wrong.size(), candidate.size());
    if (is_near) least = distance;
    if (is_near || (is_abbreviation && best.empty())) best = candidate;
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace weft::text
