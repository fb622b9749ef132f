#pragma once

#include <map>

#include "cluster/network.hpp"
#include "cluster/reach.hpp"

namespace weft::cluster {

/// How a process reads a split array in its part of a parallel form.
///
/// The indices of the interior need only the process's own block, and read it where it lies. Those before and after
/// read a small array of edges, which holds a window of rows for each side, own rows included.
struct HaloPlan {
  /// Row r is at `r - start`, or if that is negative, a whole turn of the array later.
  struct Window {
    std::int64_t start = 0;
    std::int64_t count = 0;
    RowSet used;
  };

  Rows interior;  ///< Among the process's own indices of the form.
  Window head;
  Window tail;
  /// The parts of the block that are sent or copied, so that only they need leave a device.
  Rows front;
  Rows back;
  std::vector<RowSet> sends;  ///< For each process. Here and above, rows count from the start of the whole array.
  std::vector<RowSet> receives;
};

/// The reads of one array by one form, at indices that follow from the form's counter.
class Halo {
 public:
  explicit Halo(std::vector<Reach> reads) : reads_(std::move(reads)) {}

  /// Does not communicate. It is good until the next call.
  const HaloPlan& plan(const Line& line, Layout form, Layout array, std::span<const std::int64_t> given);

 private:
  std::vector<Reach> reads_;
  std::map<Numbers, HaloPlan> plans_;  ///< The trips of a loop mostly need the same few.
};

/// Fills `edges` with the head's window and then the tail's.
void exchange_halo(Line& line, const HaloPlan& plan, std::int64_t rows, Table front, Table back, Table edges);

}  // namespace weft::cluster
