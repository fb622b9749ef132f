#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <vector>

#include "drivers/driver.hpp"
#include "support/fork.hpp"

namespace weft::runtime {

using Lock = std::unique_lock<ForkSafe<>>;

/// One lock guards all devices and all that is known of the storage on them, since making room on one device, or
/// moving between two, touches storage of any thread.
Lock lock_devices();

/// The time by which so many commands of each of a device's queues have ended. The default has always passed.
struct Moment {
  static constexpr std::size_t kQueues = 3;

  std::array<std::uint64_t, kQueues> commands{};

  void postpone_to(const Moment& other) {
    for (std::size_t k = 0; k < kQueues; ++k) commands[k] = std::max(commands[k], other.commands[k]);
  }
  bool operator==(const Moment&) const = default;
};

/// Counts a device's commands, so that an event is recorded only when something has to wait for one. Needs the lock.
class Queues {
 public:
  explicit Queues(drivers::Driver& driver) : driver_(driver) {}

  /// When all the commands so far have ended.
  Moment now() const;
  /// Counts a command that was just queued, and returns its end. Waits if the host has run far ahead.
  Moment count(drivers::Queue queue);
  /// A copy of the bytes that lasts until the next command of the Compute queue has ended.
  const void* stage(const void* bytes, std::size_t size);

  /// Records the moment now, so that waiting for it will not wait for later commands too.
  void mark(const Moment& moment);
  /// Makes the later commands of the queue start after the moment.
  void order(drivers::Queue queue, const Moment& moment);
  /// Whether they would anyway.
  bool is_ordered(drivers::Queue queue, const Moment& moment);
  /// Only a marked moment is sure to be seen passing.
  bool has_passed(const Moment& moment);
  /// Blocks the host. Other threads get the lock meanwhile, if it is given.
  void await(Moment moment, Lock* lock = nullptr);

 private:
  struct Mark {
    std::uint64_t commands;
    drivers::EventPtr event;
  };
  struct Line {
    std::uint64_t queued = 0;
    std::uint64_t ended = 0;
    Moment follows;  ///< What its next command is known to start after.
    std::deque<Mark> marks;
  };
  struct Staged {
    std::uint64_t command;
    std::vector<std::byte> bytes;
  };

  Mark mark_of(std::size_t line, std::uint64_t commands);
  bool has_ended(std::size_t line, std::uint64_t commands);
  void note_ended(std::size_t line, std::uint64_t commands);

  drivers::Driver& driver_;
  std::array<Line, Moment::kQueues> lines_;
  std::deque<Staged> staged_;
};

}  // namespace weft::runtime
