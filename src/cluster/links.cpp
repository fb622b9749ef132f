#include "cluster/links.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "runtime/backoff.hpp"
#include "support/site.hpp"

namespace weft::cluster {

void fail_out_of_step() {
  fail_at(nullptr,
          "the processes took different paths through the program. They need the same program, the same whole "
          "arguments, and devices that round alike");
}

bool Links::receive_piece(Incoming& incoming) {
  const std::optional<Transport::Arrival> arrival = transport_.peek(incoming.peer, channel_);
  if (!arrival) return false;
  if (arrival->bytes != std::min(incoming.bytes.size(), Transport::kMostBytes)) fail_out_of_step();
  transport_.receive(incoming.peer, channel_, incoming.bytes.first(arrival->bytes));
  incoming.bytes = incoming.bytes.subspan(arrival->bytes);
  return true;
}

void Links::exchange(std::span<const Outgoing> sends, std::span<Incoming> receives, const Idle& idle) {
  for (const auto& [peer, bytes] : sends) {
    for (std::size_t start = 0; start < bytes.size(); start += Transport::kMostBytes) {
      transport_.start_send(peer, channel_,
                            bytes.subspan(start, std::min(bytes.size() - start, Transport::kMostBytes)));
    }
    bytes_sent_ += std::ssize(bytes);
    messages_sent_ += !bytes.empty();
  }
  for (runtime::Backoff backoff;;) {
    bool is_complete = true;
    bool has_moved = false;
    for (Incoming& incoming : receives) {
      if (!incoming.bytes.empty()) has_moved |= receive_piece(incoming);
      is_complete &= incoming.bytes.empty();
    }
    const bool has_sent = transport_.has_sent(channel_);
    if (is_complete && has_sent) return;
    if (has_moved) {
      backoff = {};
      continue;
    }
    idle();
    // MPI may move a long message only while its sender calls it, so that one must not sleep.
    has_sent ? backoff.wait() : std::this_thread::yield();
  }
}

// Each process starts with its own part in front, and doubles what it has from a process further on.
void Links::all_gather(std::span<const std::byte> mine, std::span<std::byte> all, const Idle& idle) {
  if (mine.empty()) return;
  const int rank = seat_.rank;
  const int size = seat_.size;
  if (mine.data() != all.data()) std::ranges::copy(mine, all.begin());
  for (int held = 1; held < size; held *= 2) {
    const std::size_t bytes = std::min(held, size - held) * mine.size();
    const Outgoing send{(rank + size - held) % size, all.first(bytes)};
    Incoming receive{(rank + held) % size, all.subspan(held * mine.size(), bytes)};
    exchange({&send, 1}, {&receive, 1}, idle);
  }
  std::rotate(all.begin(), all.end() - rank * std::ssize(mine), all.end());
}

void Links::broadcast(int root, std::span<std::byte> bytes, const Idle& idle) {
  if (seat_.rank != root) {
    Incoming receive{root, bytes};
    return exchange({}, {&receive, 1}, idle);
  }
  std::vector<Outgoing> sends;
  for (int peer = 0; peer < seat_.size; ++peer) {
    if (peer != root) sends.push_back({peer, bytes});
  }
  exchange(sends, {}, idle);
}

// An empty message marks the end, since no transfer makes one.
void Links::drain(std::span<std::byte> room) {
  for (int peer = 0; peer < seat_.size; ++peer) {
    if (peer != seat_.rank) transport_.start_send(peer, channel_, {});
  }
  runtime::Backoff backoff;
  for (int peer = 0; peer < seat_.size; ++peer) {
    for (bool has_ended = peer == seat_.rank; !has_ended;) {
      if (const std::optional<Transport::Arrival> arrival = transport_.peek(peer, channel_)) {
        transport_.receive(peer, channel_, room.first(arrival->bytes));
        has_ended = arrival->bytes == 0;
      } else {
        backoff.wait();
      }
    }
  }
  while (!transport_.has_sent(channel_)) backoff.wait();
}

}  // namespace weft::cluster
