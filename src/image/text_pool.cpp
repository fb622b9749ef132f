#include "image/text_pool.hpp"

namespace weft::image {

std::string TextPool::text(int number) const {
  std::string whole;
  for (const Run& run : texts.at(number)) {
    for (int k = 0; k < run.count; ++k) whole += lines.at(run.first + k);
  }
  return whole;
}

int TextPoolWriter::add(std::string_view text) {
  std::vector<TextPool::Run> runs;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    auto known = line_numbers_.find(line);
    if (known == line_numbers_.end()) {
      known = line_numbers_.emplace(line, pool_.lines.size()).first;
      pool_.lines.emplace_back(line);
    }
    if (runs.empty() || runs.back().first + runs.back().count != known->second) runs.push_back({known->second, 0});
    ++runs.back().count;
  }
  const auto [entry, is_new] = text_numbers_.try_emplace(runs, pool_.texts.size());
  if (is_new) pool_.texts.push_back(std::move(runs));
  return entry->second;
}

}  // namespace weft::image
