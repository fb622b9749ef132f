#pragma once

// What Weft needs of MPI. Not for direct use.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace weft::detail {

/// Where a process stands among those that run one program.
struct Seat {
  int rank = 0;
  int size = 1;
  int local_rank = 0;  ///< Among the processes of its machine.
  int cores = 1;       ///< Its share of those that it may run on.
};

/// Messages from one process to another on one channel arrive in the order they were sent.
enum class Channel : std::uint8_t { Data, Notice, Outcome };

/// Carries messages between processes: MPI, or threads in tests. One thread at a time calls it.
class Transport {
 public:
  static constexpr int kAnyPeer = -1;
  /// No message is longer. MPI counts in ints, and a process that has failed must find room for what it discards.
  static constexpr std::size_t kMostBytes = std::size_t{8} << 20;

  struct Arrival {
    int peer;
    std::size_t bytes;
  };

  virtual ~Transport() = default;

  virtual Seat seat() const = 0;
  /// Whether a thread of Weft's own may call it too.
  virtual bool allows_any_thread() const = 0;
  /// Null if the calling thread may use it now.
  virtual const char* why_unusable() const = 0;

  /// Returns at once. The bytes must stay as they are until has_sent.
  virtual void start_send(int peer, Channel channel, std::span<const std::byte> bytes) = 0;
  virtual bool has_sent(Channel channel) = 0;
  /// The next message from the peer, if it has begun to arrive.
  virtual std::optional<Arrival> peek(int peer, Channel channel) = 0;
  /// Takes a message that peek has shown.
  virtual void receive(int peer, Channel channel, std::span<std::byte> bytes) = 0;

  /// Ends every process with this exit status.
  virtual void abort(int status) = 0;
};

}  // namespace weft::detail
