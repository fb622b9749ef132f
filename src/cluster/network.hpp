#pragma once

#include <cstring>
#include <deque>
#include <span>
#include <vector>

#include "cluster/blocks.hpp"
#include "cluster/communication.hpp"
#include "cluster/communicator.hpp"

namespace weft::cluster {

using Bytes = std::vector<std::byte>;
using Numbers = std::vector<std::int64_t>;

/// How an axis lies on the processes: in blocks, or whole on each.
struct Layout {
  std::int64_t rows = 0;
  bool is_split = false;

  Rows held_by(int rank, int processes) const { return is_split ? block_of(rows, rank, processes) : Rows{0, rows}; }
};

/// The communicator as one step of a program uses it. What passes is counted in that step's account.
class Line {
 public:
  Line(Communicator& communicator, Communication& account) : communicator_(communicator), account_(account) {}

  int rank() const { return communicator_.rank(); }
  int size() const { return communicator_.size(); }
  Rows own(Layout layout) const { return layout.held_by(rank(), size()); }
  /// Whether anything went to or came from another process.
  bool was_used() const { return was_used_; }

  void exchange(const std::vector<std::span<const std::byte>>& sends,
                const std::vector<std::span<std::byte>>& receives);
  /// The same for parcels whose lengths the receivers know, and have given to `received`.
  void exchange(const std::vector<Bytes>& parcels, std::vector<Bytes>& received);
  /// Tells each process its own number, and gives what each has told this one.
  Numbers swap_numbers(const Numbers& numbers);
  /// Everyone's list, in process order. They are equally long.
  template <class T>
  std::vector<T> all_gather(const std::vector<T>& mine) {
    std::vector<T> all(mine.size() * size());
    all_gather(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
    return all;
  }

 private:
  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all);
  void counted(const std::function<void()>& communicate);

  Communicator& communicator_;
  Communication& account_;
  bool was_used_ = false;
};

/// The communicator of a program, and an account for each place where the program uses it.
class Network {
 public:
  explicit Network(Communicator& communicator) : communicator(communicator) {}

  /// Finds or opens it. It stays where it is.
  Communication& account(const SitePtr& site, const std::string& kind, const std::string& reason);
  std::vector<Communication> accounts() const { return {accounts_.begin(), accounts_.end()}; }

  Communicator& communicator;

 private:
  std::deque<Communication> accounts_;
};

/// An array on the host, as rows of bytes.
struct Table {
  std::byte* data = nullptr;
  std::int64_t row_bytes = 0;

  std::span<std::byte> operator[](Rows rows) const {
    if (rows.empty()) return {};
    return {data + rows.begin * row_bytes, static_cast<std::size_t>(rows.count() * row_bytes)};
  }
  std::span<std::byte> row(std::int64_t index) const { return (*this)[{index, index + 1}]; }
};

inline void append_bytes(Bytes& parcel, std::span<const std::byte> more) {
  parcel.insert(parcel.end(), more.begin(), more.end());
}

inline void copy_bytes(std::span<const std::byte> from, std::span<std::byte> to) {
  if (!to.empty()) std::memcpy(to.data(), from.data(), to.size());
}

}  // namespace weft::cluster
