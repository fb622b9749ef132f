#pragma once

#include <string_view>
#include <vector>

#include "support/scalar.hpp"

namespace weft::tests {

enum class Elements : std::uint8_t { Any, Numbers, Integers, Floats, Bools };

/// One way to write an expression of a wanted type. Its pattern is `.weft` text, with these additions.
///
/// Letters name what is fixed for one use of a rule:
/// - element types: T is the wanted one; U and V are any, N a number, I an integer; B is bool and L is i64;
/// - extents: D is all the wanted ones, A the first and R the rest, C the second and Q those after it; X, Y and Z are
///   any, and S is one or none; K and J belong to two counters in scope; a digit or a variable stands for itself.
///
/// In the text:
/// - `{{a;b}}` is a or b;
/// - `$` and one of those letters is its name, `$k` and `$j` are the two counters, and any other `$x` is a new name;
/// - `$#` is a small number and `$%` a small offset; `$W` is a function that makes a float small again;
/// - `$O` is a commutative operator and `$P` an associative one; `$ED`, `$ER` and `$E_` are its neutral element with
///   the extents D, R and none;
/// - backquotes hold a part: its type, as `T/XD`, and then what holds in it. `*X`: it runs X times. `x=U/S`: a
///   variable. `i<X`: it runs for each value of a counter. `s~X`: a size of about X. `^`: it is only a name. `~`: its
///   first extent may differ. Without a type, they only say how much work the rule does.
struct Rule {
  int weight;
  Elements elements;
  int least_rank;
  int most_rank;
  std::string_view pattern;
};
using Rules = std::vector<Rule>;

extern const Rules kRules;
/// For arrays whose length is known only when they have been made.
extern const Rules kLooseRules;
/// These fail on some data.
extern const Rules kRiskyRules;
/// The same, but for results: the value that fails is plainly used.
extern const Rules kFailingResults;
/// What patterns call. One whose text has `$T` exists for every element type.
extern const std::vector<std::string_view> kDefinitions;
extern const std::vector<ScalarType> kElements;

}  // namespace weft::tests
