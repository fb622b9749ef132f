#pragma once

#include "runtime/forecast.hpp"
#include "support/fork.hpp"

namespace weft::runtime {

/// Notices when a loop of the host program calls a function again and again, on the same arrays or on its own results.
/// Any number of threads may use it, though calls at once end each other's streaks.
///
/// It knows arrays by their addresses, and cannot see what the host does with those that lie there. So it hopes for the
/// best, and learns the truth once they have been on a device.
class Streak {
 public:
  /// Before a call has moved its arguments. `placement` is null until there are devices.
  Repetition begin_call(std::span<const Datum> arguments, const Placement* placement);
  void end_call(std::span<const Datum> arguments, std::span<const Datum> results, const Placement* placement);

 private:
  struct Known {
    const Storage* storage = nullptr;  ///< It may be gone.
    Forecast::Places places = 0;
  };

  int source_of(std::size_t position, const Storage& storage) const;

  ForkSafe<> mutex_;
  std::vector<Known> arguments_;  ///< As the last call left them.
  std::vector<Known> results_;
  std::vector<int> sources_;
  std::vector<bool> is_rewritten_;  ///< By argument: the host has filled it anew between two calls.
  std::uint64_t length_ = 0;
  double left_on_devices_ = 0;  ///< How many results have waited there for the next call,
  double read_by_host_ = 0;     ///< and how many of those the host read meanwhile.
};

}  // namespace weft::runtime
