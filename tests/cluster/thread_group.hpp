#pragma once

// Threads that stand for the processes of a cluster, so that tests need no MPI.

#include <algorithm>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

#include "cluster/communicator.hpp"

namespace weft::cluster {

class ThreadTransport : public detail::Transport {
 public:
  using Channel = detail::Channel;

  struct Mail {
    std::mutex mutex;
    /// By receiver, sender and channel. As with MPI, a message is read from the sender's memory.
    std::map<std::tuple<int, int, Channel>, std::deque<std::span<const std::byte>>> boxes;
  };

  ThreadTransport(Mail& mail, int rank, int size) : mail_(mail), seat_{rank, size, rank, 1} {}

  detail::Seat seat() const override { return seat_; }
  bool allows_any_thread() const override { return true; }
  const char* why_unusable() const override { return nullptr; }
  void abort(int /*status*/) override { std::terminate(); }

  void start_send(int peer, Channel channel, std::span<const std::byte> bytes) override {
    const std::lock_guard lock(mail_.mutex);
    mail_.boxes[{peer, seat_.rank, channel}].push_back(bytes);
  }

  bool has_sent(Channel channel) override {
    const std::lock_guard lock(mail_.mutex);
    for (int peer = 0; peer < seat_.size; ++peer) {
      if (!mail_.boxes[{peer, seat_.rank, channel}].empty()) return false;
    }
    return true;
  }

  std::optional<Arrival> peek(int peer, Channel channel) override {
    const std::lock_guard lock(mail_.mutex);
    for (int sender = 0; sender < seat_.size; ++sender) {
      const auto& box = mail_.boxes[{seat_.rank, sender, channel}];
      if ((peer == kAnyPeer || peer == sender) && !box.empty()) return Arrival{sender, box.front().size()};
    }
    return std::nullopt;
  }

  void receive(int peer, Channel channel, std::span<std::byte> bytes) override {
    const std::lock_guard lock(mail_.mutex);
    auto& box = mail_.boxes[{seat_.rank, peer, channel}];
    std::ranges::copy(box.front(), bytes.begin());
    box.pop_front();
  }

 private:
  Mail& mail_;
  detail::Seat seat_;
};

/// Runs `work` on `size` threads, each with its own communicator, and rethrows what the first of them threw.
inline void on_threads(int size, const std::function<void(Communicator&)>& work) {
  ThreadTransport::Mail mail;
  std::vector<std::exception_ptr> thrown(size);
  std::vector<std::thread> threads;
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      try {
        Communicator communicator(std::make_unique<ThreadTransport>(mail, rank, size));
        work(communicator);
      } catch (...) {
        thrown[rank] = std::current_exception();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& exception : thrown) {
    if (exception) std::rethrow_exception(exception);
  }
}

}  // namespace weft::cluster
