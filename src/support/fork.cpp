#include "support/fork.hpp"

#include <pthread.h>

namespace weft {
namespace {

constinit thread_local int delays = 0;
constinit int forks = 0;

/// Shared by the threads that delay forks. It favours them, so one that another of them waits for is never held up.
pthread_rwlock_t* gate() {
  // A child takes the other one, since ThreadSanitizer would hold its parent's to be locked even after a reset.
  static constinit pthread_rwlock_t gates[] = {PTHREAD_RWLOCK_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER};
  return &gates[forks % 2];
}

void before_fork() {
  if (delays == 0) pthread_rwlock_wrlock(gate());
}

void in_parent() {
  if (delays == 0) pthread_rwlock_unlock(gate());
}

void in_child() {
  ++forks;
  pthread_rwlock_init(gate(), nullptr);  // A grandparent's fork may have left this one locked.
  if (delays > 0) pthread_rwlock_rdlock(gate());
}

[[gnu::constructor]] void watch_forks() { pthread_atfork(before_fork, in_parent, in_child); }

}  // namespace

int forks_since_loading() { return forks; }

void delay_forks() {
  if (delays++ == 0) pthread_rwlock_rdlock(gate());
}

void allow_forks() {
  if (--delays == 0) pthread_rwlock_unlock(gate());
}

}  // namespace weft
