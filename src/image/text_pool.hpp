#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weft::image {

/// Numbered texts that have most of their lines in common, as the variants of a device kernel do.
struct TextPool {
  /// Lines that follow one another in `lines`.
  struct Run {
    int first = 0;
    int count = 0;

    auto operator<=>(const Run&) const = default;
  };

  std::vector<std::string> lines;  ///< With their line ends.
  std::vector<std::vector<Run>> texts;

  std::string text(int number) const;
};

class TextPoolWriter {
 public:
  /// Equal texts get the same number.
  int add(std::string_view text);
  const TextPool& pool() const { return pool_; }

 private:
  TextPool pool_;
  std::map<std::string, int, std::less<>> line_numbers_;
  std::map<std::vector<TextPool::Run>, int> text_numbers_;
};

}  // namespace weft::image
