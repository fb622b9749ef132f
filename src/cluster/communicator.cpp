#include "cluster/communicator.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <mutex>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cluster/links.hpp"
#include "cluster/ticker.hpp"
#include "runtime/backoff.hpp"
#include "support/fork.hpp"
#include "support/interruption.hpp"
#include "support/site.hpp"

namespace weft::cluster {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kLookEvery{100};
/// Until then, a process may still come to an error that a single process would have met first.
constexpr std::chrono::seconds kInterruptAfter{1};
constexpr std::chrono::seconds kLastResortAfter{5};
/// A process that never has to wait still reads its notices this often.
constexpr std::int64_t kStepsBetweenNotices = 64;

/// Why a process left its work.
enum class Cause : std::int32_t { Finished, GaveUp, Error, Fault };

/// A process tells all others when it stops early. When it finishes it tells only the one before it, which is enough to
/// notice that some of them would go on.
struct Outcome {
  std::int64_t step = std::numeric_limits<std::int64_t>::max();  ///< How many communications it completed.
  std::int32_t rank = 0;
  Cause cause = Cause::Finished;
  std::size_t message_bytes = 0;

  bool has_message() const { return cause == Cause::Error || cause == Cause::Fault; }
  /// The least is the one to report.
  auto precedence() const { return std::tuple(!has_message(), step, rank); }
};

struct GivingUp {};

std::pair<Cause, std::string> describe(const std::exception_ptr& thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
    return {Cause::Finished, ""};
  } catch (const GivingUp&) {
    return {Cause::GaveUp, ""};
  } catch (const Interrupted&) {
    return {Cause::GaveUp, ""};
  } catch (const std::bad_alloc&) {
    return {Cause::Error, "error: out of memory"};
  } catch (const InternalError& fault) {
    return {Cause::Fault, fault.what()};
  } catch (const std::exception& error) {
    return {Cause::Error, error.what()};
  } catch (...) {
    return {Cause::Error, "error: an exception that is no std::exception was thrown"};
  }
}

template <class T>
std::span<std::byte> bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace

class Communicator::State {
 public:
  explicit State(std::unique_ptr<Transport> transport) : seat(transport->seat()), transport_(std::move(transport)) {
    if (seat.size > 1 && transport_->allows_any_thread()) lookout_.emplace(kLookEvery, [this] { look_out(); });
  }

  bool is_in_forked_child() const { return forks_ != forks_since_loading(); }

  void together(const std::function<void()>& work) {
    refuse_forked_child();
    const std::lock_guard one_caller(calling_);
    if (is_working_) return work();
    if (const char* cause = transport_->why_unusable()) fail_at(nullptr, cause);
    begin_work();
    std::exception_ptr thrown;
    try {
      const Interruption::Heeded heeded(interruption_);
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
    const std::lock_guard lock(transporting_);
    is_working_ = false;
    if (!verdict_) settle(thrown);
    if (verdict_) std::rethrow_exception(std::exchange(verdict_, nullptr));
  }

  /// A failure is settled here, while the bytes that are on their way still exist.
  void communicate(const std::function<void(Links&, const Links::Idle&)>& transfer) {
    refuse_forked_child();
    if (!is_working_) return together([&] { communicate(transfer); });
    const std::lock_guard lock(transporting_);
    if (verdict_) std::rethrow_exception(verdict_);
    const Links::Idle give_up_if_in_vain = [this] {
      read_notices();
      if (earliest_stop_ <= step_) throw GivingUp{};
    };
    try {
      if (step_ % kStepsBetweenNotices == kStepsBetweenNotices - 1) give_up_if_in_vain();
      transfer(data_, give_up_if_in_vain);
      ++step_;
    } catch (...) {
      settle(std::current_exception());
      std::rethrow_exception(verdict_);
    }
  }

  const Links& data() const { return data_; }

  const detail::Seat seat;
  std::function<void(std::string_view)> last_resort;

 private:
  int next() const { return (seat.rank + 1) % seat.size; }
  int previous() const { return (seat.rank + seat.size - 1) % seat.size; }

  /// It would take its parent's messages.
  void refuse_forked_child() const {
    if (is_in_forked_child()) fail_at(nullptr, "a forked child cannot use its parent's communicator");
  }

  void begin_work() {
    const std::lock_guard lock(transporting_);
    is_working_ = true;
    step_ = 0;
    earliest_stop_ = std::numeric_limits<std::int64_t>::max();
    first_failure_ = {};
    has_heard_from_next_ = false;
    interrupt_at_ = Clock::time_point::max();
    interruption_.clear();
  }

  /// Stops a run that does not communicate.
  void look_out() {
    const std::unique_lock lock(transporting_, std::try_to_lock);
    if (!lock || !is_working_ || verdict_) return;
    read_notices();
    if (Clock::now() >= interrupt_at_) interruption_.request();
  }

  void note(const Outcome& outcome) {
    earliest_stop_ = std::min(earliest_stop_, outcome.step);
    if (outcome.precedence() < first_failure_.precedence()) first_failure_ = outcome;
    if (outcome.cause != Cause::Finished) interrupt_at_ = std::min(interrupt_at_, Clock::now() + kInterruptAfter);
    has_heard_from_next_ |= outcome.rank == next();
  }

  bool read_notice(int peer) {
    const std::optional<Transport::Arrival> arrival = transport_->peek(peer, Channel::Notice);
    if (!arrival || arrival->bytes == 0) return false;  // An empty one is for Links::drain.
    Outcome outcome;
    transport_->receive(arrival->peer, Channel::Notice, bytes_of(outcome));
    note(outcome);
    return true;
  }

  void read_notices() {
    while (read_notice(Transport::kAnyPeer)) continue;
  }

  /// Waits until every process has left its work, and sets the verdict if any has failed.
  void settle(const std::exception_ptr& thrown) {
    auto [cause, message] = describe(thrown);
    Outcome mine{step_, seat.rank, cause, message.size()};
    note(mine);
    for (int peer = 0; peer < seat.size; ++peer) {
      if (peer != seat.rank && (thrown || peer == previous())) {
        transport_->start_send(peer, Channel::Notice, bytes_of(mine));
      }
    }
    const std::vector<Outcome> outcomes = gather_outcomes(mine, message);
    const auto is_well = [&](const Outcome& each) { return each.cause == Cause::Finished && each.step == step_; };
    if (std::ranges::all_of(outcomes, is_well)) {
      runtime::Backoff backoff;
      while (!has_heard_from_next_ && !read_notice(next())) backoff.wait();
      while (!transport_->has_sent(Channel::Notice)) backoff.wait();
      return;
    }
    data_.drain({room_.get(), Transport::kMostBytes});
    Links(*transport_, Channel::Notice).drain({room_.get(), Transport::kMostBytes});
    try {
      throw_everywhere(*std::ranges::min_element(outcomes, {}, &Outcome::precedence), std::move(message));
    } catch (...) {
      verdict_ = std::current_exception();
    }
  }

  std::vector<Outcome> gather_outcomes(Outcome mine, std::string_view message) {
    std::vector<Outcome> outcomes(seat.size);
    const Clock::time_point deadline = mine.has_message() ? Clock::now() + kLastResortAfter : Clock::time_point::max();
    outcomes_.all_gather(bytes_of(mine), std::as_writable_bytes(std::span(outcomes)), [&] {
      if (!last_resort || Clock::now() < deadline) return;
      read_notices();
      if (first_failure_.rank != seat.rank) return;
      last_resort(message);
      transport_->abort(1);
    });
    return outcomes;
  }

  [[noreturn]] void throw_everywhere(const Outcome& failure, std::string message) {
    if (!failure.has_message()) fail_out_of_step();
    message.resize(failure.message_bytes);
    outcomes_.broadcast(failure.rank, std::as_writable_bytes(std::span(message)), [] {});
    if (failure.cause == Cause::Fault) throw InternalError(message);
    throw Error(message);
  }

  const int forks_ = forks_since_loading();
  const std::unique_ptr<Transport> transport_;
  Links data_{*transport_, Channel::Data};
  Links outcomes_{*transport_, Channel::Outcome};
  /// Taken beforehand, since the failure may be a lack of memory. Its pages exist only once they are used.
  const std::unique_ptr<std::byte[]> room_{new std::byte[Transport::kMostBytes]};

  std::recursive_mutex calling_;
  Interruption interruption_;

  std::mutex transporting_;  ///< Keeps the lookout from the transport, and from all that follows.
  bool is_working_ = false;
  std::int64_t step_ = 0;
  std::int64_t earliest_stop_ = 0;  ///< Later communications cannot complete.
  Outcome first_failure_;
  bool has_heard_from_next_ = false;
  Clock::time_point interrupt_at_;
  std::exception_ptr verdict_;
  std::optional<Ticker> lookout_;
};

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : state_(std::make_unique<State>(std::move(transport))) {}

Communicator::~Communicator() {
  // A child has no lookout to wait for, and the transport is its parent's.
  if (state_->is_in_forked_child()) std::ignore = state_.release();
}

const detail::Seat& Communicator::seat() const { return state_->seat; }

void Communicator::together(const std::function<void()>& work) { state_->together(work); }

void Communicator::exchange(std::span<const std::span<const std::byte>> sends,
                            std::span<const std::span<std::byte>> receives) {
  std::vector<Links::Outgoing> outgoing;
  std::vector<Links::Incoming> incoming;
  for (int peer = 0; peer < size(); ++peer) {
    if (peer == rank()) continue;
    if (!sends[peer].empty()) outgoing.push_back({peer, sends[peer]});
    if (!receives[peer].empty()) incoming.push_back({peer, receives[peer]});
  }
  if (sends[rank()].size() != receives[rank()].size()) internal_fault("a process sends itself the wrong length");
  if (sends[rank()].data() != receives[rank()].data()) std::ranges::copy(sends[rank()], receives[rank()].begin());
  state_->communicate([&](Links& links, const Links::Idle& idle) { links.exchange(outgoing, incoming, idle); });
}

void Communicator::all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
  if (all.size() != mine.size() * size()) internal_fault("an all-gather has the wrong length");
  state_->communicate([&](Links& links, const Links::Idle& idle) { links.all_gather(mine, all, idle); });
}

std::vector<std::int64_t> Communicator::starts_of_blocks(std::int64_t rows) {
  std::vector<std::int64_t> starts = all_gather(rows);
  starts.insert(starts.begin(), 0);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

std::string Communicator::broadcast(std::string text) {
  text.resize(all_gather(text.size()).front());
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(text));
  state_->communicate([&](Links& links, const Links::Idle& idle) { links.broadcast(0, bytes, idle); });
  return text;
}

std::int64_t Communicator::bytes_sent() const { return state_->data().bytes_sent(); }

std::int64_t Communicator::messages_sent() const { return state_->data().messages_sent(); }

void Communicator::set_last_resort(std::function<void(std::string_view)> report) {
  state_->last_resort = std::move(report);
}

}  // namespace weft::cluster
