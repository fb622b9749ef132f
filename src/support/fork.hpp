#pragma once

#include <mutex>

/// The child of a fork has only the thread that forked, so it must not need the others or anything that they held.
namespace weft {

/// How many forks lie between this process and the one that loaded Weft.
int forks_since_loading();

/// A fork on another thread waits until these have been called equally often. They nest.
void delay_forks();
void allow_forks();

/// A mutex that a child finds unlocked, with what it guards whole, since a fork waits for its holder.
template <class Mutex = std::mutex>
class ForkSafe {
 public:
  void lock() {
    delay_forks();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    allow_forks();
  }

 private:
  Mutex mutex_;
};

}  // namespace weft
