#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <mutex>

#include "runtime/crew.hpp"
#include "runtime/threads.hpp"

namespace weft::runtime {
namespace {

class SharedCrew : public Crew {
 public:
  explicit SharedCrew(int threads) : arena_(threads) {}

  void run(int helpers, const std::function<void()>& own, const std::function<void()>& help) override {
    arena_.execute([&] {
      // Isolation keeps this thread from starting unrelated work, and the context from being cancelled with the host's.
      tbb::this_task_arena::isolate([&] {
        tbb::task_group_context context(tbb::task_group_context::isolated);
        tbb::task_group group(context);
        for (int k = 0; k < helpers; ++k) group.run([&help] { help(); });
        own();
        group.wait();
      });
    });
  }

 private:
  tbb::task_arena arena_;
};

class Limits {
 public:
  void allow(int threads) {
    const std::lock_guard lock(mutex_);
    if (threads <= most_threads_) return;
    // TBB obeys the lowest of the limits that exist, so the old one has to go.
    limit_ = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
    most_threads_ = threads;
  }

 private:
  std::mutex mutex_;
  tbb::global_control stack_size_{tbb::global_control::thread_stack_size, kWorkerStackBytes};
  std::unique_ptr<tbb::global_control> limit_;
  int most_threads_ = Threads::available();
};

}  // namespace

Crew& make_shared_crew(int threads) {
  static auto* const limits = new Limits;
  limits->allow(threads);
  return *new SharedCrew(threads);
}

}  // namespace weft::runtime
