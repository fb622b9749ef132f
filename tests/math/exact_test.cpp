// The operations that have one right answer, against evaluate().

#include <gtest/gtest.h>

#include "harness.hpp"

namespace weft::cpu::testing {
namespace {

using enum ScalarOp;
using enum ScalarType;

constexpr ScalarType kTypes[] = {Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64};
constexpr std::size_t kRandomRows = 500;

std::vector<Variant> host_variants() { return {{1}, {4}, {32}}; }

/// For operations whose code depends on the target.
std::vector<Variant> all_variants() {
  std::vector<Variant> variants = {{1}, {2}, {8}, {64}, {16, Target::host(128)}};
  for (const Target& target : older_targets()) variants.push_back({4, target});
  return variants;
}

void expect_exact(const std::vector<Variant>& variants, ScalarOp op, ScalarType result, const Columns& operands,
                  bool last_is_constant = false) {
  Column expected;
  for (std::size_t row = 0; row < operands[0].size(); ++row) {
    Scalar values[3];
    for (std::size_t k = 0; k < operands.size(); ++k) values[k] = operands[k][row];
    expected.push_back(evaluate(op, result, {values, operands.size()}));
  }
  for (const Variant& variant : variants) {
    const Column actual = run_op(variant, op, result, operands, last_is_constant);
    for (std::size_t row = 0; row < actual.size(); ++row) {
      if (same(actual[row], expected[row])) continue;
      if ((op == Min || op == Max) && actual[row].as_float() == 0 && expected[row].as_float() == 0) continue;
      FAIL() << describe_row(variant, op, operands, row) << " gave " << to_string(actual[row]) << ", not "
             << to_string(expected[row]);
    }
  }
}

void expect_exact_on_all_types(const std::vector<Variant>& variants, std::initializer_list<ScalarOp> ops) {
  for (const ScalarOp op : ops) {
    for (const ScalarType type : kTypes) {
      if (!accepts(op, type) || (op == Pow && is_float(type))) continue;
      std::vector<ScalarType> types(arity(op), type);
      if (op == Select) types[0] = Bool;
      expect_exact(variants, op, is_predicate(op) ? Bool : type, test_operands(types, kRandomRows));
    }
  }
}

void expect_exact_with_constant(ScalarOp op, Scalar constant) {
  Columns operands = test_operands({constant.type}, kRandomRows);
  operands.emplace_back(operands[0].size(), constant);
  expect_exact({{1}, {8}}, op, constant.type, operands, true);
}

TEST(Exact, Arithmetic) { expect_exact_on_all_types(host_variants(), {Add, Sub, Mul, Neg, Abs, Sign, Min, Max, Pow}); }

TEST(Exact, Bits) { expect_exact_on_all_types(host_variants(), {And, Or, Xor, Not, Shl, Shr, Popcount, Clz}); }

TEST(Exact, Comparisons) {
  expect_exact_on_all_types(host_variants(), {Eq, Ne, Lt, Le, InBounds, IsNan, IsInf, Select});
}

TEST(Exact, Rounding) { expect_exact_on_all_types(all_variants(), {Fma, Floor, Ceil, Round, Sqrt}); }

TEST(Exact, Division) { expect_exact_on_all_types(all_variants(), {Div, Rem, FloorDiv, FloorMod}); }

TEST(Exact, DivisionOfWideIntegersThatAllFitADouble) {
  std::mt19937_64 random(1);
  Columns operands(2);
  while (operands[0].size() < 64 * kMostLanes) {
    // Just below a multiple, where a rounded quotient would be one too high.
    const std::uint64_t divisor = (random() >> (13 + random() % 51)) + 1;
    const std::uint64_t multiple = (random() >> 13) / divisor * divisor;
    operands[0].push_back({I64, multiple - (multiple > 0 ? random() % 2 : 0)});
    operands[1].push_back({I64, divisor});
  }
  for (const ScalarOp op : {Div, Rem, FloorDiv, FloorMod}) expect_exact(all_variants(), op, I64, operands);
}

TEST(Exact, Casts) {
  for (const ScalarType from : kTypes) {
    const Columns operands = test_operands({from}, 4 * kRandomRows);
    for (const ScalarType to : kTypes) {
      expect_exact(is_float(from) != is_float(to) ? all_variants() : std::vector<Variant>{{1}, {8}}, Cast, to,
                   operands);
      if (from != Bool && to != Bool && byte_size(from) == byte_size(to))
        expect_exact({{1}, {8}}, Bitcast, to, operands);
    }
  }
}

TEST(Exact, ConstantIntegerOperands) {
  for (const ScalarType type : {I8, U16, I32, I64, U64}) {
    const std::uint64_t top_bit = std::uint64_t{1} << (8 * byte_size(type) - 1);
    for (const std::int64_t constant : {0L, 1L, -1L, 7L, -7L, 16L, static_cast<std::int64_t>(top_bit)}) {
      for (const ScalarOp op : {Div, Rem, FloorDiv, FloorMod, Shl, Shr}) {
        expect_exact_with_constant(op, Scalar::of_int(type, constant));
      }
    }
    for (const std::int64_t exponent : {0, 1, 13, -1}) expect_exact_with_constant(Pow, Scalar::of_int(type, exponent));
  }
}

TEST(Exact, ConstantFloatOperands) {
  for (const ScalarType type : {F32, F64}) {
    for (const double constant : {0.0, -3.0, std::nan("")}) {
      for (const ScalarOp op : {Min, Max, Div, FloorMod}) {
        expect_exact_with_constant(op, Scalar::of_float(type, constant));
      }
    }
  }
}

}  // namespace
}  // namespace weft::cpu::testing
