#pragma once

#include <cstdint>
#include <map>

namespace weft {

/// constant + the sum of coefficient * term, for reasoning about indices. No coefficient is zero.
template <class Term, class Number = std::int64_t>
struct Linear {
  Number constant = 0;
  std::map<Term, Number> terms;

  static Linear of(Term term) { return {0, {{term, 1}}}; }

  Number coefficient(Term term) const {
    const auto found = terms.find(term);
    return found == terms.end() ? 0 : found->second;
  }

  /// This plus factor * other. It wraps, as indices do.
  Linear plus(const Linear& other, Number factor = 1) const {
    const auto add_scaled = [&](Number& total, Number value) {
      __builtin_mul_overflow(value, factor, &value);
      __builtin_add_overflow(total, value, &total);
    };
    Linear sum = *this;
    add_scaled(sum.constant, other.constant);
    for (const auto& [term, value] : other.terms) {
      add_scaled(sum.terms[term], value);
      if (sum.terms[term] == 0) sum.terms.erase(term);
    }
    return sum;
  }

  Linear plus(Number number) const { return plus(Linear{number}); }
  Linear minus(const Linear& other) const { return plus(other, -1); }
  Linear times(Number factor) const { return Linear().plus(*this, factor); }

  bool operator==(const Linear&) const = default;
};

}  // namespace weft
