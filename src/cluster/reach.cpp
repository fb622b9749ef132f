#include "cluster/reach.hpp"

#include <bit>
#include <deque>
#include <functional>
#include <numeric>

#include "support/lists.hpp"
#include "support/scalar.hpp"

namespace weft::cluster {

using enum ScalarOp;

namespace {

__extension__ using Wide = __int128;

/// A formula is followed into at most 2 to this power cases.
constexpr int kMostForks = 6;
/// Enough to close in on both ends of any range.
constexpr int kMostHalvings = 128;

struct Range {
  Wide low = 0;
  Wide high = 0;

  bool is_single() const { return low == high; }
};
/// A value lies in one of these.
using Cases = std::vector<Range>;

constexpr Range kAnything{INT64_MIN, INT64_MAX};

Range range_of(ScalarType type) { return {Scalar::least(type).as_int(), Scalar::greatest(type).as_int()}; }
Range hull(Range x, Range y) { return {std::min(x.low, y.low), std::max(x.high, y.high)}; }
Range truth(bool surely, bool possibly) { return {surely ? 1 : 0, possibly ? 1 : 0}; }
Wide floor_divide(Wide x, Wide y) { return x / y - (x % y < 0 ? 1 : 0); }

/// For a function that is monotonic in each operand.
template <class Function>
Range corners(Range x, Range y, const Function& f) {
  const auto [low, high] = std::minmax({f(x.low, y.low), f(x.low, y.high), f(x.high, y.low), f(x.high, y.high)});
  return {low, high};
}

/// A range that passes the divisor once wraps around, as at the edge of a periodic stencil.
Cases remainder(Range x, Range divisor) {
  if (divisor.low <= 0) return {kAnything};
  const Wide turns = floor_divide(x.high, divisor.low) - floor_divide(x.low, divisor.low);
  if (!divisor.is_single() || turns > 1) return {{0, divisor.high - 1}};
  const auto wrap = [&](Wide value) { return value - floor_divide(value, divisor.low) * divisor.low; };
  if (turns == 0) return {{wrap(x.low), wrap(x.high)}};
  return {{wrap(x.low), divisor.low - 1}, {0, wrap(x.high)}};
}

Cases masked(Range x, Range mask) {
  if (mask.low < 0) return {x.low < 0 ? kAnything : Range{0, x.high}};
  const bool is_remainder = mask.is_single() && (mask.low & (mask.low + 1)) == 0;
  return is_remainder ? remainder(x, {mask.low + 1, mask.low + 1}) : Cases{{0, mask.high}};
}

/// The bits above the smaller operand's are the larger one's.
Range with_low_bits_changed(Range x, Range y) {
  if (x.low < 0 || y.low < 0) return kAnything;
  if (x.high < y.high) std::swap(x, y);
  const Wide low_bits = (Wide{1} << std::bit_width(static_cast<std::uint64_t>(y.high))) - 1;
  return {x.low & ~low_bits, x.high | low_bits};
}

Range on_booleans(ScalarOp op, Range x, Range y) {
  if (op == And) return {x.low & y.low, x.high & y.high};
  if (op == Or) return {x.low | y.low, x.high | y.high};
  if (op == Not) return {1 - x.high, 1 - x.low};
  if (op == Lt) return truth(x.high < y.low, x.low < y.high);
  if (op == Le) return truth(x.high <= y.low, x.low <= y.high);
  if (op == InBounds) return truth(x.low >= 0 && x.high < y.low, x.high >= 0 && x.low < y.high);
  const Range equal = truth(x.is_single() && y.is_single() && x.low == y.low, x.low <= y.high && y.low <= x.high);
  return op == Eq ? equal : op == Ne ? on_booleans(Not, equal, equal) : Range{0, 1};
}

Cases operate(const Term& term, const Cases& in) {
  const Range x = in.front();
  const Range y = in.back();
  if (term.op == Select) return x.is_single() ? Cases{in[x.low != 0 ? 1 : 2]} : Cases{in[1], in[2]};
  if (term.type == ScalarType::Bool) return {on_booleans(term.op, x, y)};
  const bool is_shift = y.low >= 0 && y.high < 8 * byte_size(term.type) - 1;
  switch (term.op) {
    case Add: return {{x.low + y.low, x.high + y.high}};
    case Sub: return {{x.low - y.high, x.high - y.low}};
    case Mul: return {corners(x, y, std::multiplies())};
    case Div: return {y.low > 0 ? corners(x, y, std::divides()) : kAnything};
    case FloorDiv: return {y.low > 0 ? corners(x, y, floor_divide) : kAnything};
    case Rem: return x.low >= 0 ? remainder(x, y) : Cases{{x.low, std::max(x.high, Wide{0})}};
    case FloorMod: return remainder(x, y);
    case Neg: return {{-x.high, -x.low}};
    case Not: return {{-x.high - 1, -x.low - 1}};
    case Abs: return {{std::max({x.low, -x.high, Wide{0}}), std::max(x.high, -x.low)}};
    case Min: return {{std::min(x.low, y.low), std::min(x.high, y.high)}};
    case Max: return {{std::max(x.low, y.low), std::max(x.high, y.high)}};
    case Shl: return {is_shift ? corners(x, y, [](Wide a, Wide b) { return a * (Wide{1} << b); }) : kAnything};
    case Shr: return {is_shift ? corners(x, y, [](Wide a, Wide b) { return a >> b; }) : kAnything};
    case And: return x.is_single() ? masked(y, x) : masked(x, y);
    case Or:
    case Xor: return {with_low_bits_changed(x, y)};
    case Cast: return {x};
    default: return {kAnything};
  }
}

class Evaluator {
 public:
  Evaluator(const Reach& read, std::span<const std::int64_t> given, Rows counter, std::int64_t rows, RowSet& found)
      : read_(read), given_(given), counter_(counter), rows_(rows), found_(found), values_(read.terms.size()) {}

  void run(std::size_t next = 0, int forks = 0) {
    if (next == values_.size()) return note_result();
    const Range limits = range_of(read_.terms[next].type);
    Cases cases = cases_of(read_.terms[next]);
    if (cases.size() > 1 && ++forks > kMostForks) cases = {hull(cases[0], cases[1])};
    for (const Range range : cases) {
      if (range.low > range.high) continue;
      values_[next] = range.low < limits.low || range.high > limits.high ? limits : range;
      run(next + 1, forks);
    }
  }

 private:
  Cases cases_of(const Term& term) const {
    switch (term.kind) {
      case Term::Kind::Given: return {{given_[term.position], given_[term.position]}};
      case Term::Kind::Counter: return {{counter_.begin, counter_.end - 1}};
      case Term::Kind::InnerCounter: return {{0, values_[term.operands[0]].high - 1}};
      case Term::Kind::Unknown: return {kAnything};
      default: return operate(term, mapped(term.operands, [&](int operand) { return values_[operand]; }));
    }
  }

  void note_result() {
    if (std::ranges::any_of(read_.guards, [&](int guard) { return values_[guard].high == 0; })) return;
    const auto inside = [&](Wide row) { return static_cast<std::int64_t>(std::clamp<Wide>(row, 0, rows_)); };
    const Rows reached{inside(values_[read_.first].low), inside(values_[read_.last].high + 1)};
    if (!reached.empty()) found_.push_back(reached);
  }

  const Reach& read_;
  std::span<const std::int64_t> given_;
  Rows counter_;
  std::int64_t rows_;
  RowSet& found_;
  std::vector<Range> values_;
};

/// Ranges forget that the two sides of such a sum move together, as in the length of `x[i : min(i + 4, n)]`.
bool adds_counter_to_itself(const Reach& read) {
  std::vector<bool> moves;
  for (const Term& term : read.terms) {
    const auto moving = std::ranges::count_if(term.operands, [&](int operand) -> bool { return moves[operand]; });
    if (term.kind == Term::Kind::Operation && (term.op == Add || term.op == Sub) && moving == 2) return true;
    moves.push_back(term.kind == Term::Kind::Counter || moving > 0);
  }
  return false;
}

/// Halves the parts of the counter's range that seem to reach further than any single index does.
void reach_by_halves(Rows counter, const std::function<RowSet(Rows)>& reached, RowSet& found) {
  Rows certain{INT64_MAX, 0};
  const auto try_index = [&](std::int64_t index) {
    for (const Rows run : reached({index, index + 1}))
      certain = {std::min(certain.begin, run.begin), std::max(certain.end, run.end)};
  };
  try_index(counter.begin);
  try_index(counter.end - 1);
  int halvings = 0;
  for (std::deque<Rows> parts{counter}; !parts.empty(); parts.pop_front()) {
    const Rows part = parts.front();
    const RowSet runs = reached(part);
    const bool is_tight = std::ranges::all_of(runs, [&](Rows run) { return certain.holds(run); });
    if (is_tight || part.count() == 1 || ++halvings > kMostHalvings) {
      append(found, runs);
      continue;
    }
    const std::int64_t middle = std::midpoint(part.begin, part.end);
    try_index(middle);
    parts.push_back({part.begin, middle});
    parts.push_back({middle, part.end});
  }
}

}  // namespace

bool has_known_range(ScalarOp op) {
  static const std::vector kKnown{Add, Sub, Mul, Div, Rem, FloorDiv, FloorMod, Neg, Abs, Min,  Max,      And,
                                  Or,  Xor, Not, Shl, Shr, Eq,       Ne,       Lt,  Le,  Cast, InBounds, Select};
  return contains(kKnown, op);
}

RowSet rows_reached(const std::vector<Reach>& reads, std::span<const std::int64_t> given, Rows counter,
                    std::int64_t rows) {
  RowSet found;
  for (const Reach& read : reads) {
    const auto reached = [&](Rows indices) {
      RowSet runs;
      Evaluator(read, given, indices, rows, runs).run();
      return runs;
    };
    if (counter.count() > 1 && adds_counter_to_itself(read)) {
      reach_by_halves(counter, reached, found);
    } else {
      append(found, reached(counter));
    }
  }
  std::ranges::sort(found, {}, &Rows::begin);
  RowSet merged;
  for (const Rows run : found) {
    if (merged.empty() || merged.back().end < run.begin) merged.push_back(run);
    merged.back().end = std::max(merged.back().end, run.end);
  }
  return merged;
}

}  // namespace weft::cluster
