#pragma once

#include <limits>

#include "runtime/datum.hpp"
#include "runtime/host_times.hpp"

namespace weft::runtime {

class Placement;

/// The time of a step in a place that cannot run it.
constexpr double kNever = std::numeric_limits<double>::infinity();

/// What the rest of a run will probably do: its steps, how long each takes in each place, and the arrays that pass
/// between them. Places are numbered as in Placement.
struct Forecast {
  /// A set of places, with a bit for each.
  using Places = std::uint32_t;

  /// All the runs of one step at about one size. They get one place.
  struct Choice {
    int key = 0;  ///< See `choice_key`.
    int step = 0;
    double runs = 0;
    double one_thread = 0;  ///< Seconds of all runs, as are the next two.
    double all_threads = 0;
    std::vector<double> seconds;    ///< By place, with the arrays already there.
    std::vector<double> piecewise;  ///< The same for devices, with the rows that would travel to them in pieces.
    std::vector<int> builds;        ///< By place: the kernels that it has yet to compile.
    Places passing = 0;             ///< Where the arrays only pass through, from the host and back.
    Places sharing = 0;             ///< The devices among which it would be split.
  };

  struct Array {
    double bytes = 0;
    Places places = 0;  ///< Where it is up to date at first. None if nothing has written it.
  };

  /// A use of some arrays.
  struct Visit {
    enum class Kind : std::uint8_t {
      Work,
      Peek,  ///< The host reads one element.
      Copy,  ///< It happens where its source lies.
    };

    Kind kind = Kind::Work;
    int choice = -1;  ///< Or -1 for work that only the host can do.
    double repeats = 1;
    std::vector<int> reads;
    std::vector<int> writes;
  };

  std::vector<Choice> choices;
  std::vector<Array> arrays;
  std::vector<Visit> visits;  ///< In order. One trip of a loop stands for all but the first.
  double host_only_seconds = 0;
  double steps = 0;               ///< How many Places will run.
  double shareable_launches = 0;  ///< If all stays on the host.
  double calls = 1;               ///< That all of this covers.
  bool guesses_trips = false;
};

/// The calls that are expected to follow one, in a loop of the host program.
struct Repetition {
  static constexpr int kKept = -1;  ///< The same array as in the call before.
  static constexpr int kNew = -2;

  double calls = 0;
  std::vector<int> sources;  ///< For each argument, one of those or the number of a result of the call before.
  double read_share = 0;     ///< How often the host also reads such a result.
};

/// Tells apart the steps, and for each step the sizes that differ by a factor of 2.
int choice_key(const Instruction& place, Frame& frame);

/// What a forecast needs besides its starting point.
struct Outlook {
  const Plan& plan;
  HostTimes& host;
  Placement* placement = nullptr;  ///< Null for a plan without devices.
  double trips = 0;                ///< Of a loop whose length depends on the data.
};

// Both run the plan's scalar instructions, and no kernel. What only a kernel can tell is guessed.

Forecast forecast_call(const Outlook& outlook, std::span<const Datum> arguments, const Repetition& repetition = {});
/// From the instruction `next` to the end of its function.
Forecast forecast_rest(const Outlook& outlook, const PlanFunction& function, const Instruction& next, Frame& frame);

}  // namespace weft::runtime
