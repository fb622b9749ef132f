#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include <weft/detail/transport.hpp>

namespace weft::cluster {

/// The processes that run one program, as one of them sees them. All of them make the same calls of together, exchange
/// and all_gather, in the same order and one at a time.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<detail::Transport> transport);
  ~Communicator();

  const detail::Seat& seat() const;
  int rank() const { return seat().rank; }
  int size() const { return seat().size; }

  /// Runs `work`, and waits for the others. If it throws on any process, they all stop and throw one Error: that of the
  /// process which had communicated least, and of the first among those. The communicator then works as before.
  /// A run is interrupted for that, if the transport allows a second thread. Communication belongs inside it. A call
  /// inside another one only runs `work`.
  void together(const std::function<void()>& work);

  /// Sends `sends[p]` to process p, and fills `receives[p]` with what p sends, which must be just as long. Empty spans
  /// make no message, and only the peers with a message are waited for. A process's own span is copied.
  void exchange(std::span<const std::span<const std::byte>> sends, std::span<const std::span<std::byte>> receives);

  /// Fills `all` with every process's `mine`, in process order. They are equally long. It takes log2(size) rounds.
  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all);
  template <class T>
  std::vector<T> all_gather(const T& mine) {
    std::vector<T> all(size());
    all_gather(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// From each process's number of rows: where each block starts, and then the number of all rows.
  std::vector<std::int64_t> starts_of_blocks(std::int64_t rows);
  /// Gives every process the first one's text.
  std::string broadcast(std::string text);
  /// Returns when every process has called it.
  void barrier() { all_gather(std::byte{}); }

  /// To other processes, so far.
  std::int64_t bytes_sent() const;
  std::int64_t messages_sent() const;

  /// If the others do not stop within seconds of a failure, one process calls `report` with the message, and then
  /// ends them all with status 1. Without it, they wait.
  void set_last_resort(std::function<void(std::string_view)> report);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::cluster
