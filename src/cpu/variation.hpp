#pragma once

#include <optional>
#include <unordered_map>

#include "nest/walk.hpp"

namespace weft::cpu {

constexpr int kLongestPeriod = 8;

/// The strides at which whole vectors are loaded and shuffled, rather than lane by lane.
constexpr bool is_dense_stride(std::int64_t stride) { return stride >= -1 && stride <= 4; }
/// The same for the distance between lanes that are a period apart.
constexpr bool is_dense_advance(std::int64_t advance) { return advance == 0 || advance == 1; }

/// Whether the result is linear across lanes, if each operand is linear or uniform.
constexpr bool stays_linear(ScalarOp op, bool has_uniform_operand) {
  return op == ScalarOp::Add || op == ScalarOp::Sub || (op == ScalarOp::Mul && has_uniform_operand);
}

/// How a value differs between the lanes of a vector.
struct Variation {
  enum class Kind : std::uint8_t { Uniform, Linear, Varying };

  Kind kind = Kind::Uniform;
  std::optional<std::int64_t> stride;  ///< From a lane to the one a period later, if it is a constant.
  int period = 1;  ///< More than 1 for a Varying value that follows a pattern, as `i / 2` and `i % 3` do.

  bool is_uniform() const { return kind == Kind::Uniform; }
  bool is_consecutive() const { return kind == Kind::Linear && stride == 1; }
  bool is_periodic() const { return period > 1; }
  /// Whether a load at this index takes each lane on its own.
  bool needs_gather() const {
    return !is_uniform() && !(stride && (is_periodic() ? is_dense_advance(*stride) : is_dense_stride(*stride)));
  }
};

/// What running a parallel For on vectors makes of each value in it.
///
/// Storage that the loop allocates is Varying: every lane has its own elements, with the lanes innermost.
class Variations {
 public:
  Variations(const nest::Program& program, const nest::Statement& loop);

  /// False if lanes would need calls, or storage of different sizes or lifetimes.
  bool can_vectorise() const { return possible_; }
  Variation of(nest::Id id) const;
  /// The width of the type that most of the work is in. It decides how many lanes make a register.
  int data_bits() const { return data_bits_; }
  /// The width of the lanes of masks.
  int mask_bits() const;

 private:
  void visit(const nest::Block& block, int divergence);
  void visit(const nest::Statement& statement, int divergence);
  void visit_combiner(const nest::Statement& statement, bool across_lanes, int divergence);
  void assign(nest::Id variable, bool varies, int divergence);
  bool any_varies(const nest::Ids& ids) const;
  void vary(const nest::Ids& ids);
  Variation of_computation(const nest::Statement& statement) const;
  Variation of_pattern(const nest::Statement& statement) const;
  int find_data_bits() const;

  const nest::Program& program_;
  const nest::Statement& loop_;
  std::unordered_map<nest::Id, Variation> variations_;
  std::unordered_map<nest::Id, int> declared_at_;  ///< How many divergent branches and loops enclose each variable.
  nest::IdSet dying_;  ///< Only lanes still in its loop read such a variable, and all of them assign it.
  bool possible_ = true;
  bool changed_ = false;
  int data_bits_ = 0;
};

/// A quotient or remainder by a constant of at most kLongestPeriod, which may be spelt as a shift or a mask.
struct SmallDivision {
  int divisor;
  bool gives_quotient;
};

std::optional<SmallDivision> small_division(const nest::Program& program, const nest::Statement& statement);

}  // namespace weft::cpu
