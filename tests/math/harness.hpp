#pragma once

#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "cpu/jit.hpp"
#include "support/scalar_op.hpp"

namespace weft::cpu::testing {

using Column = std::vector<Scalar>;
using Columns = std::vector<Column>;

/// Columns are a multiple of this long.
constexpr std::size_t kMostLanes = 64;

struct Variant {
  int lanes = 1;
  Target target = Target::host();
  Math math = Math::Default;
};

/// Compiles a loop around `emit`, and runs it down the columns.
Column run_emitted(const Variant& variant, ScalarType result, const Columns& operands,
                   const std::function<Value(Code&, const Values&)>& emit);

/// With `last_is_constant`, the last column repeats one value, which the emitter sees.
Column run_op(const Variant& variant, ScalarOp op, ScalarType result, const Columns& operands,
              bool last_is_constant = false);

/// The host without its newer instructions, one target for each older family.
std::vector<Target> older_targets();

Column edge_values(ScalarType type);
/// Of every magnitude, and often a moderate one.
Scalar random_value(ScalarType type, std::mt19937_64& random);
/// Every pair of edge values, then at least `random_rows` rows of random ones.
Columns test_operands(const std::vector<ScalarType>& types, std::size_t random_rows);

/// Equal bits, or both NaN.
bool same(Scalar a, Scalar b);
std::string describe_row(const Variant& variant, ScalarOp op, const Columns& operands, std::size_t row);

}  // namespace weft::cpu::testing
