#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/cost.hpp"
#include "runtime/datum.hpp"
#include "support/fork.hpp"

/// Data between the host and devices, as those outside the runtime see it. Any thread may call these.
namespace weft::runtime {

constexpr const char* kHostName = "cpu";

struct Transfer {
  std::string from;
  std::string to;
  std::int64_t bytes = 0;
  double start = 0;  ///< When it was queued, by `clock_seconds`.
};

/// One launch of a program that times its kernels.
struct TimedLaunch {
  int kernel = 0;
  double start = 0;  ///< By `clock_seconds`.
  double seconds = 0;
  double predicted_seconds = 0;
  Cost cost;
  std::vector<const Storage*> read;  ///< Only to tell which kernel feeds which: the storage may be gone.
  std::vector<const Storage*> written;
};

/// Seconds on a steady clock.
double clock_seconds();

struct TransferCounts {
  std::int64_t uploads = 0;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloads = 0;
  std::int64_t downloaded_bytes = 0;
};

/// The transfers of one program: those of its runs, and the later downloads of what its kernels wrote.
class TransferLog : public std::enable_shared_from_this<TransferLog> {
 public:
  explicit TransferLog(bool lists_each) : lists_each_(lists_each) {}

  void add_upload(const std::string& device, std::size_t bytes);
  void add_download(const std::string& device, std::size_t bytes);

  TransferCounts counts() const;
  /// In order. Empty unless it lists each.
  std::vector<Transfer> list() const;

  /// The launches between the transfers. Only the latest kMostLaunches or so are kept.
  static constexpr std::size_t kMostLaunches = 1 << 14;
  void add_launch(TimedLaunch launch);
  std::vector<TimedLaunch> launches() const;

 private:
  const bool lists_each_;
  mutable ForkSafe<> mutex_;
  TransferCounts counts_;
  std::vector<Transfer> list_;
  std::vector<TimedLaunch> launches_;
};

/// If not, the storage is on the host and nowhere else.
inline bool is_tracked(const Storage& storage) { return storage.residency.load(std::memory_order_acquire) != nullptr; }

/// Brings these of the storage's bytes up to date on the host. Without a log, it counts for the program that wrote
/// them.
void fetch(Storage& storage, std::size_t offset, std::size_t bytes, TransferLog* log = nullptr);

/// Call this before reading Datum::data of a result.
inline void fetch(const Datum& datum, TransferLog* log = nullptr) {
  if (datum.rank == 0 || !is_tracked(*datum.storage)) return;
  const std::size_t width = byte_size(datum.element());
  fetch(*datum.storage, datum.offset * width, datum.count() * width, log);
}

/// Leaves the storage on the host alone, with no command still reading it. The host may then write it.
void withdraw(Storage& storage, TransferLog* log = nullptr);

/// For the pool, when the last reference to tracked storage has gone.
void stop_tracking(Storage& storage) noexcept;

}  // namespace weft::runtime
