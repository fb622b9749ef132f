#include "runtime/queues.hpp"

#include "drivers/inheritance.hpp"

namespace weft::runtime {
namespace {

using drivers::Queue;

/// A mark this often lets staged bytes go, and lets the host see how far ahead it is.
constexpr std::uint64_t kCommandsBetweenMarks = 256;
constexpr std::uint64_t kMostCommandsAhead = 4096;

constexpr std::size_t line_of(Queue queue) { return static_cast<std::size_t>(queue); }

constinit ForkSafe<> devices_mutex;

}  // namespace

Lock lock_devices() { return Lock(devices_mutex); }

Moment Queues::now() const {
  Moment moment;
  for (std::size_t k = 0; k < Moment::kQueues; ++k) moment.commands[k] = lines_[k].queued;
  return moment;
}

Moment Queues::count(Queue queue) {
  const std::size_t line = line_of(queue);
  const std::uint64_t queued = ++lines_[line].queued;
  Moment end;
  if (queued % kCommandsBetweenMarks == 0 && !has_ended(line, queued)) {
    mark_of(line, queued);
    end.commands[line] = queued - std::min(queued, kMostCommandsAhead);
    await(end);
  }
  end.commands[line] = queued;
  return end;
}

const void* Queues::stage(const void* bytes, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(bytes);
  staged_.push_back({lines_[line_of(Queue::Compute)].queued + 1, {first, first + size}});
  return staged_.back().bytes.data();
}

void Queues::mark(const Moment& moment) {
  for (std::size_t k = 0; k < Moment::kQueues; ++k) {
    if (moment.commands[k] > lines_[k].ended) mark_of(k, moment.commands[k]);
  }
}

void Queues::order(Queue queue, const Moment& moment) {
  Moment& follows = lines_[line_of(queue)].follows;
  for (std::size_t k = 0; k < Moment::kQueues; ++k) {
    if (k == line_of(queue) || moment.commands[k] <= std::max(follows.commands[k], lines_[k].ended)) continue;
    const Mark mark = mark_of(k, moment.commands[k]);
    driver_.wait(queue, *mark.event);
    follows.commands[k] = mark.commands;
  }
}

bool Queues::is_ordered(Queue queue, const Moment& moment) {
  const Moment& follows = lines_[line_of(queue)].follows;
  for (std::size_t k = 0; k < Moment::kQueues; ++k) {
    if (k != line_of(queue) && moment.commands[k] > follows.commands[k] && !has_ended(k, moment.commands[k]))
      return false;
  }
  return true;
}

bool Queues::has_passed(const Moment& moment) {
  for (std::size_t k = 0; k < Moment::kQueues; ++k) {
    if (!has_ended(k, moment.commands[k])) return false;
  }
  return true;
}

void Queues::await(Moment moment, Lock* lock) {
  for (std::size_t k = 0; k < Moment::kQueues; ++k) {
    if (moment.commands[k] <= lines_[k].ended) continue;
    drivers::require_not_inherited(driver_.properties());
    const Mark mark = mark_of(k, moment.commands[k]);
    if (lock != nullptr) lock->unlock();
    try {
      mark.event->wait();
    } catch (...) {
      if (lock != nullptr) lock->lock();
      throw;
    }
    if (lock != nullptr) lock->lock();
    note_ended(k, mark.commands);
  }
}

/// The earliest mark that covers these commands.
Queues::Mark Queues::mark_of(std::size_t line, std::uint64_t commands) {
  std::deque<Mark>& marks = lines_[line].marks;
  const auto mark = std::ranges::lower_bound(marks, commands, {}, &Mark::commands);
  if (mark != marks.end()) return *mark;
  marks.push_back({lines_[line].queued, driver_.record(static_cast<Queue>(line))});
  return marks.back();
}

bool Queues::has_ended(std::size_t line, std::uint64_t commands) {
  const Line& state = lines_[line];
  while (state.ended < commands && !state.marks.empty() && state.marks.front().event->has_passed()) {
    note_ended(line, state.marks.front().commands);
  }
  return state.ended >= commands;
}

void Queues::note_ended(std::size_t line, std::uint64_t commands) {
  Line& state = lines_[line];
  state.ended = std::max(state.ended, commands);
  while (!state.marks.empty() && state.marks.front().commands <= state.ended) state.marks.pop_front();
  if (line != line_of(Queue::Compute)) return;
  while (!staged_.empty() && staged_.front().command <= state.ended) staged_.pop_front();
}

}  // namespace weft::runtime
