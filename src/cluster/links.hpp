#pragma once

#include <functional>
#include <weft/detail/transport.hpp>

namespace weft::cluster {

using detail::Channel;
using detail::Transport;

/// What processes are told when their messages do not match.
[[noreturn]] void fail_out_of_step();

/// Transfers of any length over one channel of a transport. Each takes a function that it calls while it waits, and
/// that may throw to give up. The bytes to send must then stay as they are until `drain`.
class Links {
 public:
  struct Outgoing {
    int peer;
    std::span<const std::byte> bytes;
  };
  struct Incoming {
    int peer;
    std::span<std::byte> bytes;
  };
  using Idle = std::function<void()>;

  Links(Transport& transport, Channel channel) : transport_(transport), channel_(channel), seat_(transport.seat()) {}

  /// Leaves `receives` with empty spans.
  void exchange(std::span<const Outgoing> sends, std::span<Incoming> receives, const Idle& idle);
  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all, const Idle& idle);
  void broadcast(int root, std::span<std::byte> bytes, const Idle& idle);
  /// Discards all that is on its way. Every process calls it, once none is in a transfer on this channel.
  void drain(std::span<std::byte> room);

  std::int64_t bytes_sent() const { return bytes_sent_; }
  std::int64_t messages_sent() const { return messages_sent_; }

 private:
  bool receive_piece(Incoming& incoming);

  Transport& transport_;
  Channel channel_;
  detail::Seat seat_;
  std::int64_t bytes_sent_ = 0;
  std::int64_t messages_sent_ = 0;
};

}  // namespace weft::cluster
