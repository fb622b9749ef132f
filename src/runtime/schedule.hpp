#pragma once

#include <map>

#include "runtime/forecast.hpp"

namespace weft::runtime {

/// A place for each step of a stretch of a run. Times are predictions, for one call.
struct Schedule {
  struct Decision {
    Forecast::Choice choice;
    int place = 0;
  };

  std::map<int, Decision> decisions;  ///< By Choice::key.
  bool uses_devices = false;
  double seconds = 0;
  double set_up_seconds = 0;  ///< To start devices and compile for them, on top of that.
  double host_seconds = 0;    ///< If all that may stayed on the host.
  /// How much faster the best schedule would be once it was set up, and how long that would take.
  double regret = 0;
  double best_set_up_seconds = 0;

  // As in the Forecast.
  double trips = 0;  ///< That were guessed, or 0.
  double steps = 0;
  double shareable_launches = 0;
  int revision = 0;  ///< Placement::revision, when it was made.
};

/// Finds a quick schedule, with the transfers between places. Setting a device up must be repaid within the stretch,
/// but for a `credit` of the seconds that earlier runs would have saved.
Schedule schedule(Forecast forecast, const Placement& placement, double credit);

}  // namespace weft::runtime
