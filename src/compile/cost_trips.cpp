// The trips of while loops, and so of tail recursion.

#include <cmath>

#include "compile/cost_facts.hpp"
#include "nest/walk.hpp"

namespace weft::compile {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

constexpr double kUnknownTrips = 32;
/// A bound on a loop that can also end for another reason is a safeguard, which is seldom reached if it is large.
constexpr double kMostTripsBeforeOtherExit = 256;
/// Stands for a number from the data that is halved or divided down.
constexpr double kTypicalMagnitude = 1 << 20;
/// Steps of Euclid's algorithm for each bit: 12 (ln 2)^2 / pi^2.
constexpr double kEuclidStepsPerBit = 0.584;
constexpr int kMostVisits = 2000;

/// Multiples of state variables, plus a part that is the same in every trip.
struct Linear {
  std::map<Id, double> state;
  Term fixed = Term::None;
  bool is_guess = false;
};

struct Choice {
  Id condition;
  Id yes;
  Id no;
};

/// The loop goes on only while the comparison gives `holds`.
struct Test {
  const Statement* comparison;
  bool holds;
};

class Induction {
 public:
  Induction(Facts& facts, const Statement& loop)
      : facts_(facts), terms_(facts.terms), program_(facts.program), definers_(nest::definers_in(loop.body())) {
    find_assignments(loop.body());
    nest::for_each_statement(loop.body(), [&](const Statement& statement) {
      if (statement.kind == Kind::Assign) assigned_.insert(statement.operands[0]);
      if (statement.kind == Kind::If) find_choices(statement);
    });
    for (const Statement& statement : loop.body()) {
      if (statement.kind == Kind::Continue) require(statement.operands[0], true);
    }
  }

  Trips trips() {
    std::optional<Trips> least;
    for (const Test& test : tests_) {
      if (const std::optional<Term> hint = hint_in(*test.comparison)) return {*hint};
      const std::optional<Trips> own = trips_while(test);
      has_other_exit_ |= !own;
      if (own) least = least ? Trips{terms_.min(least->count, own->count), least->is_guess || own->is_guess} : own;
    }
    if (!least) return {terms_.number(kUnknownTrips), true};
    if (has_other_exit_) return {terms_.min(least->count, terms_.number(kMostTripsBeforeOtherExit)), true};
    return {terms_.plus(terms_.at_least(0, least->count), terms_.number(late_trips_)), least->is_guess};
  }

 private:
  void find_assignments(const nest::Block& body) {
    for (const Statement& statement : body) {
      if (statement.kind == Kind::Assign) next_[statement.operands[0]] = statement.operands[1];
    }
  }

  /// The variables that both branches assign are the If's results.
  void find_choices(const Statement& branch) {
    for (const Statement& yes : branch.blocks[0]) {
      if (yes.kind != Kind::Assign) continue;
      for (const Statement& no : branch.blocks[1]) {
        if (no.kind == Kind::Assign && no.operands[0] == yes.operands[0])
          choices_[yes.operands[0]] = {branch.operands[0], yes.operands[1], no.operands[1]};
      }
    }
  }

  const Statement* definer(Id id, Kind kind) const {
    const auto found = definers_.find(id);
    return found != definers_.end() && found->second->kind == kind ? found->second : nullptr;
  }

  /// The variable, if the value is what one held at the start of a trip.
  Id state_read_by(Id id) const {
    const Statement* read = definer(id, Kind::Read);
    return read != nullptr && !definers_.contains(read->operands[0]) ? read->operands[0] : Id::None;
  }

  std::optional<Choice> choice_of(Id id) const {
    const Statement* select = definer(id, Kind::Compute);
    if (select != nullptr && select->op == ScalarOp::Select)
      return Choice{select->operands[0], select->operands[1], select->operands[2]};
    const Statement* read = definer(id, Kind::Read);
    if (read == nullptr || !choices_.contains(read->operands[0])) return std::nullopt;
    return choices_.at(read->operands[0]);
  }

  /// Follows the choices whose outcome the loop's going on implies.
  Id resolved(Id id) const {
    for (auto choice = choice_of(id); choice && implied_.contains(choice->condition); choice = choice_of(id)) {
      id = implied_.at(choice->condition) ? choice->yes : choice->no;
    }
    return id;
  }

  /// Notes that the loop goes on only while the condition gives `holds`.
  void require(Id condition, bool holds) {
    if (!implied_.emplace(condition, holds).second) return;
    const Statement* test = definer(condition, Kind::Compute);
    if (test == nullptr || test->op == ScalarOp::Select) return require_other_than(condition, holds ? 0 : 1);
    const nest::Ids& in = test->operands;
    if (test->op == ScalarOp::Not) return require(in[0], !holds);
    if (test->op == (holds ? ScalarOp::And : ScalarOp::Or)) {
      for (const Id part : in) require(part, holds);
    } else if (test->op == (holds ? ScalarOp::Ne : ScalarOp::Eq) && program_[in[1]].constant && is_flag(in[0])) {
      require_other_than(in[0], *program_.integer(in[1]));
    } else {
      tests_.push_back({test, holds});
    }
  }

  /// Whether the value is a state that only constants are assigned to, like the one that ends tail recursion.
  bool is_flag(Id id) {
    const Id state = state_read_by(id);
    return next_.contains(state) && is_among_constants(next_.at(state));
  }

  bool is_among_constants(Id id) {
    const std::optional<Choice> choice = choice_of(id);
    if (!choice || ++visits_ > kMostVisits) return program_[id].constant.has_value();
    return is_among_constants(choice->yes) && is_among_constants(choice->no);
  }

  void require_other_than(Id id, std::int64_t last) {
    if (program_[id].constant) return;
    const Id state = state_read_by(id);
    const std::optional<Choice> choice = choice_of(id);
    const auto go_on_with = [&](Id value) {
      program_[value].type == ScalarType::Bool ? require(value, last == 0) : require_other_than(value, last);
    };
    if (next_.contains(state)) {
      late_trips_ = 1;  // The trip that sets the flag still runs.
      go_on_with(next_.at(state));
    } else if (choice && (program_.integer(choice->yes) == last || program_.integer(choice->no) == last)) {
      const bool takes_yes = program_.integer(choice->no) == last;
      require(choice->condition, takes_yes);
      go_on_with(takes_yes ? choice->yes : choice->no);
    } else if (choice && ++visits_ < kMostVisits) {
      // Each function of a mutual recursion may end it.
      go_on_with(choice->yes);
      go_on_with(choice->no);
    } else {
      has_other_exit_ = true;
    }
  }

  /// ops::expect_trips writes a condition as `(condition ? trips : 0) != 0`.
  std::optional<Term> hint_in(const Statement& test) {
    if ((test.op != ScalarOp::Eq && test.op != ScalarOp::Ne) || program_.integer(test.operands[1]) != 0) return {};
    const Statement* select = definer(test.operands[0], Kind::Compute);
    if (select == nullptr || select->op != ScalarOp::Select) return {};
    const nest::Ids& in = select->operands;
    if (program_.integer(in[1]) != 0 && program_.integer(in[2]) != 0) return {};
    const std::optional<Linear> trips = linear(in[program_.integer(in[1]) == 0 ? 2 : 1]);
    return trips && trips->state.empty() ? std::optional(trips->fixed) : std::nullopt;
  }

  Linear combined(Linear x, double x_factor, const Linear& y, double y_factor) {
    for (auto& [variable, factor] : x.state) factor *= x_factor;
    for (const auto& [variable, factor] : y.state) x.state[variable] += y_factor * factor;
    std::erase_if(x.state, [](const auto& entry) { return entry.second == 0; });
    return {x.state, terms_.plus(terms_.times(x_factor, x.fixed), terms_.times(y_factor, y.fixed)),
            x.is_guess || y.is_guess};
  }

  std::optional<Linear> combined(Id x, double x_factor, Id y, double y_factor) {
    const std::optional<Linear> left = linear(x);
    const std::optional<Linear> right = x == y ? left : linear(y);
    return left && right ? std::optional(combined(*left, x_factor, *right, y_factor)) : std::nullopt;
  }

  /// Ignores rounding, and takes the mean of a choice: so both ends of a binary search move a quarter of the way.
  std::optional<Linear> linear(Id id) {
    id = resolved(id);
    if (++visits_ > kMostVisits) return std::nullopt;
    const Id state = state_read_by(id);
    if (assigned_.contains(state)) return Linear{{{state, 1}}, terms_.number(0)};
    if (state != Id::None || !definers_.contains(id)) return fixed(facts_[state != Id::None ? state : id]);
    if (const std::optional<Choice> choice = choice_of(id)) return combined(choice->yes, 0.5, choice->no, 0.5);
    const Statement* step = definer(id, Kind::Compute);
    if (step == nullptr) return std::nullopt;
    const Id x = step->operands.front();
    const Id y = step->operands.back();
    const auto scaled = [&](double factor) { return combined(x, factor, x, 0); };
    const double right = program_[y].constant ? program_[y].constant->as_float() : 0;
    if (step->op == ScalarOp::Add) return combined(x, 1, y, 1);
    if (step->op == ScalarOp::Sub) return combined(x, 1, y, -1);
    if (step->op == ScalarOp::Cast) return linear(x);
    if (right > 0 && step->op == ScalarOp::Mul) return scaled(right);
    if (right > 0 && (step->op == ScalarOp::Div || step->op == ScalarOp::FloorDiv)) return scaled(1 / right);
    if (right > 0 && step->op == ScalarOp::Shl) return scaled(std::exp2(right));
    if (right > 0 && step->op == ScalarOp::Shr) return scaled(std::exp2(-right));
    for (const Id operand : step->operands) {
      const std::optional<Linear> part = linear(operand);
      if (!part || !part->state.empty()) return std::nullopt;
      if (!program_[operand].constant && definers_.contains(operand))
        facts_.set(operand, {part->fixed, part->is_guess});
    }
    return fixed(facts_.compute(*step));
  }

  static Linear fixed(const Fact& fact) { return {{}, fact.typical, fact.is_guess}; }

  /// The state's part of `form`, with `value_of` each variable in its place.
  template <class ValueOf>
  std::optional<Linear> substituted(const Linear& form, const ValueOf& value_of) {
    Linear result{{}, terms_.number(0)};
    for (const auto& [variable, factor] : form.state) {
      const std::optional<Linear> value = value_of(variable);
      if (!value) return std::nullopt;
      result = combined(result, 1, *value, factor);
    }
    return result;
  }

  Term bits_of(const Linear& value) {
    const Term size = terms_.max(value.fixed, terms_.times(-1, value.fixed));
    return terms_.log2(value.is_guess ? terms_.number(kTypicalMagnitude) : size);
  }

  bool is_remainder_by_itself(const Linear& gap) {
    const Id variable = gap.state.begin()->first;
    if (gap.state.size() != 1 || !next_.contains(variable)) return false;
    const Statement* step = definer(resolved(next_.at(variable)), Kind::Compute);
    return step != nullptr && (step->op == ScalarOp::Rem || step->op == ScalarOp::FloorMod) &&
           state_read_by(step->operands[1]) == variable;
  }

  std::optional<Trips> trips_while(const Test& test) {
    const ScalarOp op = test.comparison->op;
    const bool until_equal = op == (test.holds ? ScalarOp::Ne : ScalarOp::Eq);
    if (!until_equal && op != ScalarOp::Lt && op != ScalarOp::Le) return std::nullopt;
    // The loop ends when the gap has closed.
    const nest::Ids& in = test.comparison->operands;
    const double sign = test.holds ? 1 : -1;
    const std::optional<Linear> gap = combined(in[1], sign, in[0], -sign);
    if (!gap || gap->state.empty()) return std::nullopt;
    const Linear first = *substituted(*gap, [&](Id variable) { return std::optional(fixed(facts_[variable])); });
    const bool is_guess = first.is_guess || gap->is_guess;
    if (is_remainder_by_itself(*gap)) return Trips{terms_.times(kEuclidStepsPerBit, bits_of(first)), true};

    const std::optional<Linear> next = substituted(
        *gap, [&](Id variable) { return next_.contains(variable) ? linear(next_.at(variable)) : std::nullopt; });
    if (!next || next->state.size() != gap->state.size() || !next->state.contains(gap->state.begin()->first)) return {};
    const double ratio = next->state.at(gap->state.begin()->first) / gap->state.begin()->second;
    if (ratio <= 0 || !combined(*next, 1, *gap, -ratio).state.empty()) return std::nullopt;

    if (ratio == 1) {
      if (terms_.constant(next->fixed) == 0.0) return std::nullopt;
      const Term distance = terms_.plus(first.fixed, gap->fixed);
      if (is_guess)
        return Trips{terms_.max(terms_.over(distance, terms_.times(-1, next->fixed)), facts_.row_length), true};
      const Term step = terms_.times(-1, next->fixed);
      const Term whole_steps = terms_.truncated(terms_.over(distance, step));
      const bool is_inclusive = !until_equal && (op == ScalarOp::Le) == test.holds;
      const Term rest = terms_.less(terms_.times(whole_steps, step), distance);
      return Trips{terms_.plus(whole_steps, is_inclusive ? terms_.number(1) : rest)};
    }
    // Growth ends a loop only if it is towards an upper limit.
    if (ratio > 1 && (until_equal || gap->state.size() != 1 || gap->state.begin()->second > 0)) return std::nullopt;
    const Term limit = terms_.constant(gap->fixed) == 0.0 ? terms_.number(-1) : bits_of(*gap);
    const Term start = ratio > 1 && first.is_guess ? terms_.number(0) : bits_of(first);
    return Trips{terms_.times(1 / std::log2(ratio), terms_.minus(limit, start)), is_guess};
  }

  Facts& facts_;
  Terms& terms_;
  const nest::Program& program_;
  const std::unordered_map<Id, const Statement*> definers_;
  nest::IdSet assigned_;
  std::map<Id, Id> next_;  ///< What each trip leaves in a state variable.
  std::map<Id, Choice> choices_;
  std::map<Id, bool> implied_;
  std::vector<Test> tests_;
  bool has_other_exit_ = false;
  double late_trips_ = 0;
  int visits_ = 0;
};

}  // namespace

Trips trips_of(Facts& facts, const Statement& loop) { return Induction(facts, loop).trips(); }

}  // namespace weft::compile
