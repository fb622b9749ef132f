#include <algorithm>

#include "trial.hpp"

namespace weft::tests {

namespace {

class Shrinker {
 public:
  Shrinker(Sample sample, Verdict verdict) : sample_(std::move(sample)), verdict_(verdict) {}

  Sample run() {
    std::vector<Sizes> runs = sample_.runs;
    std::sort(runs.begin(), runs.end());
    for (const Sizes& sizes : runs) {
      if (attempt(sample_.runs, {sizes})) break;
    }
    shrink_parts(sample_.body);
    attempt(sample_.options.threads, 1);
    attempt(sample_.options.vector_bits, 256);
    attempt(sample_.options.disabled_passes, {});
    for (std::int64_t& size : sample_.runs[0]) {
      if (size <= 1 || attempt(size, std::int64_t{1})) continue;
      while (size > 2 && attempt(size, size / 2)) continue;
    }
    shrink_parts(sample_.body);
    return sample_;
  }

 private:
  /// Keeps the change to a piece of the sample if the verdict stays.
  template <class Piece>
  bool attempt(Piece& piece, Piece simpler) {
    std::swap(piece, simpler);
    if (try_sample(sample_).verdict == verdict_) return true;
    std::swap(piece, simpler);
    return false;
  }

  /// A part that needs variables from within the whole is rejected by the front end, like any other failed attempt.
  bool replace_by_part(Expression& whole, const Expression& within) {
    for (const Expression& part : std::vector(within.parts)) {
      if (part.parts.empty()) continue;
      if ((part.type == whole.type && attempt(whole, part)) || replace_by_part(whole, part)) return true;
    }
    return false;
  }

  void shrink_parts(Expression& whole) {
    for (Expression& part : whole.parts) {
      if (part.parts.empty() || attempt(part, {part.type, part.stand_in})) continue;
      while (replace_by_part(part, part)) continue;
      shrink_parts(part);
    }
  }

  Sample sample_;
  Verdict verdict_;
};

}  // namespace

Sample shrink(Sample sample, Verdict verdict) { return Shrinker(std::move(sample), verdict).run(); }

}  // namespace weft::tests
