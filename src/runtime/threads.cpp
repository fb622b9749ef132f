#include "runtime/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/backoff.hpp"
#include "runtime/crew.hpp"
#include "runtime/float_environment.hpp"
#include "support/interruption.hpp"

namespace weft::runtime {
namespace {

/// TBB starts no more threads than this, unless there are more cores.
constexpr int kMaxThreads = 256;
/// Each task taken on while waiting sits on the stack of the one that waits.
constexpr int kMaxHelpingDepth = 32;

/// Numbered calls, each made by whichever thread claims it.
class Job {
 public:
  Job(int calls, const Threads::Work& work) : work_(work), calls_(calls), unfinished_(calls) {}

  int calls() const { return calls_; }
  bool is_finished() const { return unfinished_.load(std::memory_order_acquire) == 0; }

  /// -1 if none is left.
  int claim() {
    if (next_.load(std::memory_order_relaxed) >= calls_) return -1;
    const int index = next_.fetch_add(1, std::memory_order_relaxed);
    return index < calls_ ? index : -1;
  }

  void run(int index) noexcept {
    try {
      const IeeeFloats floats;
      const Interruption::Heeded heeded(interruption_);
      if (!failed_.load(std::memory_order_relaxed)) work_(index);
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
    unfinished_.fetch_sub(1, std::memory_order_release);
  }

  void run_unclaimed() noexcept {
    for (int index = claim(); index >= 0; index = claim()) run(index);
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const Threads::Work& work_;
  const Interruption& interruption_ = Interruption::current();
  const int calls_;
  std::atomic<int> next_{0};
  std::atomic<int> unfinished_;
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
};

enum class WhileWaiting : std::uint8_t { Idle, Help };

/// The threads behind one thread count.
class Team {
 public:
  Team(int threads, Crew& crew) : threads_(threads), crew_(crew) {}

  void run(Job& job, WhileWaiting waiting) {
    const Opening opening(*this, job);
    const auto own = [&] {
      job.run_unclaimed();
      wait_for(job, waiting);
    };
    crew_.run(std::min(job.calls(), threads_) - 1, std::cref(own), [&job] { job.run_unclaimed(); });
  }

 private:
  /// Lists a job for waiting threads to help with. TBB cannot do that for us: it judges its room for stealing by the
  /// stack pointer, and so never steals on a deep stack.
  class Opening {
   public:
    Opening(Team& team, Job& job) : team_(team), job_(job) {
      const std::lock_guard lock(team_.mutex_);
      team_.open_jobs_.push_back(&job_);
    }
    Opening(const Opening&) = delete;
    Opening& operator=(const Opening&) = delete;
    ~Opening() {
      const std::lock_guard lock(team_.mutex_);
      std::erase(team_.open_jobs_, &job_);
    }

   private:
    Team& team_;
    Job& job_;
  };

  void wait_for(const Job& job, WhileWaiting waiting) {
    for (Backoff backoff; !job.is_finished();) {
      if (waiting == WhileWaiting::Help && help()) {
        backoff = {};
      } else {
        backoff.wait();
      }
    }
  }

  /// Makes one call of the oldest job that has any left, which is likely to be the longest.
  bool help() {
    static thread_local int depth = 0;
    if (depth == kMaxHelpingDepth) return false;
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    for (Job* const job : open_jobs_) {
      const int index = job->claim();
      if (index < 0) continue;
      lock.unlock();
      ++depth;
      job->run(index);
      --depth;
      return true;
    }
    return false;
  }

  const int threads_;
  Crew& crew_;
  std::mutex mutex_;
  std::vector<Job*> open_jobs_;
};

class Teams {
 public:
  explicit Teams(Crew& (*make_crew)(int threads)) : make_crew_(make_crew) {}

  Team& of_size(int threads) {
    const std::lock_guard lock(mutex_);
    if (const auto known = teams_.find(threads); known != teams_.end()) return known->second;
    return teams_.try_emplace(threads, threads, make_crew_(threads)).first->second;
  }

 private:
  Crew& (*const make_crew_)(int threads);
  std::mutex mutex_;
  std::map<int, Team> teams_;
};

Team& team_of(int threads) {
  // Never destroyed, so that static destructors may still run programs.
  static Teams* teams = [] {
    // The child of a fork has none of the threads, and TBB cannot start anew.
    pthread_atfork(nullptr, nullptr, [] { teams = new Teams(make_plain_crew); });
    return new Teams(make_shared_crew);
  }();
  return teams->of_size(std::min(threads, std::max(kMaxThreads, Threads::available())));
}

void run_job(int threads, int calls, const Threads::Work& work, WhileWaiting waiting) {
  if (threads == 1 || calls <= 1) {
    const IeeeFloats floats;
    for (int index = 0; index < calls; ++index) work(index);
    return;
  }
  Job job(calls, work);
  team_of(threads).run(job, waiting);
  job.rethrow();
}

}  // namespace

int Threads::available() {
  static const int cores = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  }();
  return cores;
}

void Threads::run_workers(int workers, const Work& work) const { run_job(count_, workers, work, WhileWaiting::Idle); }

void Threads::run_tasks(int tasks, const Work& work) const { run_job(count_, tasks, work, WhileWaiting::Help); }

}  // namespace weft::runtime
