#include "support/fork.hpp"

#include <pthread.h>

namespace weft {
namespace {

/// Shared by the threads that delay forks. It favours them, so one that another of them waits for is never held up.
constinit pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
constinit thread_local int delays = 0;
constinit int forks = 0;

void before_fork() {
  if (delays == 0) pthread_rwlock_wrlock(&gate);
}

void in_parent() {
  if (delays == 0) pthread_rwlock_unlock(&gate);
}

void in_child() {
  ++forks;
  pthread_rwlock_init(&gate, nullptr);  // It names its writer by a thread number that has changed.
  if (delays > 0) pthread_rwlock_rdlock(&gate);
}

[[gnu::constructor]] void watch_forks() { pthread_atfork(before_fork, in_parent, in_child); }

}  // namespace

int forks_since_loading() { return forks; }

void delay_forks() {
  if (delays++ == 0) pthread_rwlock_rdlock(&gate);
}

void allow_forks() {
  if (--delays == 0) pthread_rwlock_unlock(&gate);
}

}  // namespace weft
