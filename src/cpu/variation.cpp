#include "cpu/variation.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Statement;
using Step = nest::Kind;

namespace {

constexpr Variation kVarying{Variation::Kind::Varying};

/// It wraps, as indices do.
std::int64_t on_integers(ScalarOp op, std::int64_t left, std::int64_t right) {
  const Scalar operands[] = {Scalar::of_int(ScalarType::I64, left), Scalar::of_int(ScalarType::I64, right)};
  return evaluate(op, ScalarType::I64, operands).as_int();
}

}  // namespace

std::optional<SmallDivision> small_division(const nest::Program& program, const Statement& statement) {
  using enum ScalarOp;
  const Id right = statement.operands.back();
  const std::int64_t number = program[right].type == ScalarType::I64 ? program.integer(right).value_or(0) : 0;
  if (number < 1 || number > kLongestPeriod) return std::nullopt;
  const ScalarOp op = statement.op;
  auto divisor = static_cast<unsigned>(number);
  if (op == Shr) divisor = 1U << divisor;
  if (op == And) divisor = std::has_single_bit(divisor + 1) ? divisor + 1 : 0;
  const bool gives_quotient = op == Div || op == FloorDiv || op == Shr;
  const bool divides = gives_quotient || op == Rem || op == FloorMod || op == And;
  if (!divides || divisor < 2 || divisor > kLongestPeriod) return std::nullopt;
  return SmallDivision{static_cast<int>(divisor), gives_quotient};
}

Variations::Variations(const nest::Program& program, const Statement& loop) : program_(program), loop_(loop) {
  variations_[loop.result()] = {Variation::Kind::Linear, 1};
  vary(loop.accumulators);
  do {
    changed_ = false;
    visit(loop.body(), 0);
    if (!loop.accumulators.empty()) visit_combiner(loop, true, 0);
  } while (changed_ && possible_);
  data_bits_ = find_data_bits();
}

Variation Variations::of(Id id) const {
  const auto found = variations_.find(id);
  return found == variations_.end() ? Variation() : found->second;
}

/// A `while` loop's count feeds its mask and the mask its count, so a change of width between them would slow every
/// trip.
int Variations::mask_bits() const {
  const auto is_narrow_count = [&](const Statement& statement) {
    return statement.kind == Step::Declare && program_[statement.result()].type == ScalarType::I32 &&
           !of(statement.result()).is_uniform();
  };
  return data_bits_ == 64 && nest::has_any(loop_.body(), Step::Loop) &&
                 nest::any_statement(loop_.body(), is_narrow_count)
             ? 32
             : data_bits_;
}

bool Variations::any_varies(const nest::Ids& ids) const {
  return std::any_of(ids.begin(), ids.end(), [&](Id id) { return !of(id).is_uniform(); });
}

void Variations::vary(const nest::Ids& ids) {
  for (const Id id : ids) variations_[id] = kVarying;
}

void Variations::visit(const nest::Block& block, int divergence) {
  for (const Statement& statement : block) visit(statement, divergence);
}

void Variations::visit(const Statement& statement, int divergence) {
  const nest::Ids& in = statement.operands;
  const bool is_own = nest::is_own(loop_.body(), statement);
  switch (statement.kind) {
    case Step::Compute: variations_[statement.result()] = of_computation(statement); break;
    case Step::Declare:
      possible_ = possible_ && !program_[statement.result()].is_storage;
      declared_at_[statement.result()] = divergence;
      if (statement.dies_with_loop) dying_.insert(statement.result());
      assign(statement.result(), any_varies(in), divergence);
      break;
    case Step::Assign: assign(in[0], any_varies({in[1]}), divergence); break;
    case Step::Tally:
    case Step::Read:
    case Step::Load:
      if (any_varies(in) && !(is_own && statement.kind == Step::Tally)) vary(statement.results);
      break;
    case Step::Allocate:
    case Step::Scratch:
      possible_ = possible_ && !any_varies(in);
      vary(statement.results);
      break;
    case Step::If:
      for (const nest::Block& branch : statement.blocks) visit(branch, divergence + (any_varies(in) ? 1 : 0));
      break;
    case Step::For:
      possible_ = possible_ && !any_varies({in[0]});
      visit(statement.body(), divergence + (any_varies(in) ? 1 : 0));
      break;
    case Step::Loop: {
      const auto diverges = [&](const Statement& inner) {
        return inner.kind == Step::Continue && any_varies(inner.operands);
      };
      const auto diverging = [&] { return std::any_of(statement.body().begin(), statement.body().end(), diverges); };
      const bool before = diverging();
      visit(statement.body(), divergence + (before ? 1 : 0));
      changed_ = changed_ || diverging() != before;
      break;
    }
    case Step::Fold: visit_combiner(statement, is_own, divergence); break;
    case Step::Check:
    case Step::Prefetch:
    case Step::Store:
    case Step::Append:
    case Step::Release:
    case Step::Continue:
    case Step::Yield: break;
    default: possible_ = false;
  }
}

void Variations::visit_combiner(const Statement& statement, bool across_lanes, int divergence) {
  const nest::Block& combine = statement.blocks.back();
  const bool varies = across_lanes || any_varies(statement.operands) || any_varies(statement.accumulators);
  if (varies) vary(statement.params);
  visit(combine, divergence);
  if (statement.kind != Step::Fold) return;
  if (varies || any_varies(combine.back().operands)) vary(statement.results);
  if (across_lanes) return;
  for (const Id accumulator : statement.accumulators) assign(accumulator, any_varies(statement.results), divergence);
}

void Variations::assign(Id variable, bool varies, int divergence) {
  if (!of(variable).is_uniform()) return;
  const auto declared = declared_at_.find(variable);
  if (declared == declared_at_.end()) {
    possible_ = possible_ && !varies && divergence == 0;
  } else if (varies || (divergence > declared->second && !dying_.contains(variable))) {
    vary({variable});
    changed_ = true;
  }
}

Variation Variations::of_computation(const Statement& statement) const {
  const nest::Ids& in = statement.operands;
  if (!any_varies(in)) return {};
  const Variation x = of(in.front());
  const Variation y = of(in.back());
  if (statement.has_tame_dividend && x.kind == Variation::Kind::Linear && x.stride) {
    const SmallDivision division = *small_division(program_, statement);
    return {Variation::Kind::Varying, division.gives_quotient ? x.stride : 0, division.divisor};
  }
  if (x.is_periodic() || y.is_periodic()) return of_pattern(statement);
  if (x.kind == Variation::Kind::Varying || y.kind == Variation::Kind::Varying ||
      !stays_linear(statement.op, x.is_uniform() || y.is_uniform()))
    return kVarying;
  const auto stride = [](Variation value) {
    return value.is_uniform() ? std::optional<std::int64_t>(0) : value.stride;
  };
  const auto linear = [&](std::optional<std::int64_t> left, std::optional<std::int64_t> right) {
    Variation result{Variation::Kind::Linear};
    if (left && right) result.stride = on_integers(statement.op, *left, *right);
    return result;
  };
  if (statement.op != ScalarOp::Mul) return linear(stride(x), stride(y));
  return y.is_uniform() ? linear(x.stride, program_.integer(in[1])) : linear(program_.integer(in[0]), y.stride);
}

/// For a computation with a periodic operand.
Variation Variations::of_pattern(const Statement& statement) const {
  const nest::Ids& in = statement.operands;
  const int period = std::lcm(of(in.front()).period, of(in.back()).period);
  const auto advance = [&](Variation value) -> std::optional<std::int64_t> {
    if (value.is_uniform()) return 0;
    return value.stride ? std::optional(on_integers(ScalarOp::Mul, *value.stride, period / value.period))
                        : std::nullopt;
  };
  const auto x = advance(of(in.front()));
  const auto y = advance(of(in.back()));
  if (!x || !y || in.size() != 2 || period > kLongestPeriod || program_[statement.result()].type != ScalarType::I64)
    return kVarying;
  const auto advancing = [&](std::int64_t stride) { return Variation{Variation::Kind::Varying, stride, period}; };
  if (x == 0 && y == 0) return advancing(0);
  if (statement.op == ScalarOp::Add || statement.op == ScalarOp::Sub)
    return advancing(on_integers(statement.op, *x, *y));
  const auto factor = statement.op == ScalarOp::Mul ? program_.integer(in[1]) : std::nullopt;
  return factor ? advancing(on_integers(ScalarOp::Mul, *x, *factor)) : kVarying;
}

int Variations::find_data_bits() const {
  std::map<int, double> work_by_bits;
  const auto count = [&](const auto& self, const nest::Block& block, double weight) -> void {
    constexpr double kInnerLoopWeight = 16;
    for (const Statement& statement : block) {
      for (const nest::Block& inner : statement.blocks)
        self(self, inner, weight * (nest::is_loop(statement) ? kInnerLoopWeight : 1));
      const bool computes = statement.kind == Step::Compute || statement.kind == Step::Load;
      if (!computes && statement.kind != Step::Store && statement.kind != Step::Append) continue;
      const Id value = computes ? statement.result() : statement.operands.back();
      if (computes && (of(value).kind != Variation::Kind::Varying || of(value).is_periodic())) continue;
      const ScalarType type = program_[value].type;
      // Indices and flags travel beside the data, so they count for less.
      work_by_bits[8 * byte_size(type)] += weight * (type == ScalarType::I64    ? 0.25
                                                     : type == ScalarType::Bool ? 0.01
                                                                                : 1);
    }
  };
  count(count, loop_.body(), 1);
  double total = 0;
  for (const auto& [bits, work] : work_by_bits) total += work;
  for (auto entry = work_by_bits.rbegin(); entry != work_by_bits.rend(); ++entry) {
    // Work that is many registers wide costs code and spills, so no type is more than twice as wide.
    const int widest = work_by_bits.rbegin()->first;
    if (entry->second >= total / 4) return std::max(entry->first, widest / 2);
  }
  return 64;
}

}  // namespace weft::cpu
