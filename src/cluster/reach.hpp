#pragma once

#include <span>
#include <vector>
#include <weft/scalar.hpp>

#include "cluster/blocks.hpp"

namespace weft::cluster {

/// A step in working out an index: an integer or a Bool.
struct Term {
  enum class Kind : std::uint8_t {
    Given,         ///< The number at `position` among those that the run gives.
    Counter,       ///< Of the parallel form.
    InnerCounter,  ///< Of a loop inside it. [extent]
    Unknown,
    Operation,
  };

  Kind kind = Kind::Unknown;
  ScalarType type = ScalarType::I64;
  ScalarOp op = ScalarOp::Add;
  std::vector<int> operands;  ///< Earlier terms.
  int position = 0;
};

/// Whether a Term may have this operation, and its values then follow from those of its operands.
bool has_known_range(ScalarOp op);

/// The indices that one read in a parallel form may use, as a formula. It is worked out on ranges as the program runs,
/// when the sizes are known, so each process can tell what every other one needs without asking.
struct Reach {
  std::vector<Term> terms;
  std::vector<int> guards;  ///< The read happens only where these hold.
  int first = 0;
  int last = 0;
};

/// Runs that neither touch nor overlap, in order.
using RowSet = std::vector<Rows>;

/// All that the reads may use of an axis with `rows`, over a range of the form's counter. It may be more, never less.
RowSet rows_reached(const std::vector<Reach>& reads, std::span<const std::int64_t> given, Rows counter,
                    std::int64_t rows);

/// From the first of the rows to the last.
inline Rows hull_of(const RowSet& set) { return set.empty() ? Rows{} : Rows{set.front().begin, set.back().end}; }

}  // namespace weft::cluster
