#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <vector>

#include "runtime/backoff.hpp"
#include "runtime/crew.hpp"

namespace weft::runtime {
namespace {

/// A program's launches come close together, and waking a thread takes as long as a small one.
constexpr std::chrono::microseconds kWakefulness(500);

/// For a few instructions. A mutex would put a thread to sleep just when there is work.
class SpinLock {
 public:
  void lock() {
    for (Backoff backoff; !try_lock();) backoff.wait();
  }
  bool try_lock() {
    return !is_held_.load(std::memory_order_relaxed) && !is_held_.exchange(true, std::memory_order_acquire);
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

class PlainCrew : public Crew {
 public:
  /// It makes do with the threads that the system grants. They leave the host program's signals to its own threads.
  explicit PlainCrew(int threads) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const auto start = [](void* crew) -> void* { static_cast<PlainCrew*>(crew)->serve(); };
    pthread_t thread{};
    for (int k = 1; k < threads && pthread_create(&thread, &attributes, start, this) == 0;) ++k;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_attr_destroy(&attributes);
  }

  void run(int helpers, const std::function<void()>& own, const std::function<void()>& help) override {
    Request request{help, helpers};
    post(request);
    own();
    withdraw(request);
    for (Backoff backoff; request.running.load(std::memory_order_acquire) > 0;) backoff.wait();
  }

 private:
  struct Request {
    const std::function<void()>& help;
    int wanted;
    std::atomic<int> running{0};
  };

  void post(Request& request) {
    const int helpers = request.wanted;
    {
      const std::lock_guard lock(listing_);
      requests_.push_back(&request);
      wanted_ += helpers;
    }
    const int sleepers = sleepers_;
    if (sleepers == 0) return;
    // Whoever counts as a sleeper is then really waiting.
    std::unique_lock(sleeping_).unlock();
    if (helpers >= sleepers) return alarm_.notify_all();
    for (int k = 0; k < helpers; ++k) alarm_.notify_one();
  }

  void withdraw(Request& request) {
    const std::lock_guard lock(listing_);
    std::erase(requests_, &request);
    wanted_ -= request.wanted;
  }

  /// The oldest that still wants help, or null.
  Request* accept() {
    if (wanted_.load(std::memory_order_relaxed) == 0) return nullptr;
    const std::unique_lock lock(listing_, std::try_to_lock);
    if (!lock) return nullptr;
    const auto found = std::ranges::find_if(requests_, [](const Request* each) { return each->wanted > 0; });
    if (found == requests_.end()) return nullptr;
    --(*found)->wanted;
    --wanted_;
    ++(*found)->running;
    return *found;
  }

  /// Null if none comes soon.
  Request* watch() {
    const auto end = std::chrono::steady_clock::now() + kWakefulness;
    for (Backoff backoff; std::chrono::steady_clock::now() < end; backoff.wait()) {
      if (Request* const request = accept()) return request;
    }
    return nullptr;
  }

  [[noreturn]] void serve() {
    for (;;) {
      while (Request* const request = watch()) {
        request->help();
        request->running.fetch_sub(1, std::memory_order_release);
      }
      std::unique_lock lock(sleeping_);
      ++sleepers_;
      if (wanted_ == 0) alarm_.wait(lock);
      --sleepers_;
    }
  }

  SpinLock listing_;
  std::vector<Request*> requests_;
  std::atomic<int> wanted_{0};  ///< By all requests.
  std::mutex sleeping_;
  std::condition_variable alarm_;
  std::atomic<int> sleepers_{0};
};

}  // namespace

Crew& make_plain_crew(int threads) { return *new PlainCrew(threads); }

}  // namespace weft::runtime
