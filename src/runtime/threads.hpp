#pragma once

#include <functional>

namespace weft::runtime {

/// A number of threads, the caller included. Only a count: threads start at the first parallel use, and are shared by
/// all who ask for the same number. With one thread, everything runs on the caller.
///
/// Both ways of running may be called from any thread, and inside one another. They return once no call is running, and
/// then rethrow the first exception; calls that had not started by then may be skipped. Work runs under IeeeFloats,
/// and heeds the caller's Interruption.
class Threads {
 public:
  using Work = std::function<void(int index)>;

  /// May exceed the number of cores.
  explicit Threads(int count) : count_(count < 1 ? 1 : count) {}
  /// The cores that this process may use.
  static int available();

  int count() const { return count_; }

  /// Calls work(0) to work(workers - 1), at once as far as threads are free. For workers that share out short pieces of
  /// work among themselves: one may start only after another has returned, so none may wait for another to start.
  void run_workers(int workers, const Work& work) const;

  /// Fork and join for tasks of any length, such as recursive calls. A thread that waits takes on other tasks
  /// meanwhile, also inside on_deep_stack. A task may start on a thread's ordinary stack, which has 16 MB or more on a
  /// worker.
  void run_tasks(int tasks, const Work& work) const;

 private:
  int count_;
};

}  // namespace weft::runtime
