#pragma once

#include <atomic>
#include <exception>
#include <utility>

namespace weft {

/// Ends a run that was asked to stop. The run has freed all that it held.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// A request that runs stop, which any thread or a signal handler may make. Generated code reads it as one byte.
class Interruption {
 public:
  /// While it lives, the runs that this thread starts heed the interruption, on all their threads.
  class Heeded {
   public:
    explicit Heeded(const Interruption& interruption) : outer_(std::exchange(heeded_, &interruption)) {}
    Heeded(const Heeded&) = delete;
    Heeded& operator=(const Heeded&) = delete;
    ~Heeded() { heeded_ = outer_; }

   private:
    const Interruption* outer_;
  };

  /// The one that this thread heeds. Outside a Heeded, it is never requested.
  static const Interruption& current() { return *heeded_; }

  void request() { is_requested_.store(true, std::memory_order_relaxed); }
  void clear() { is_requested_.store(false, std::memory_order_relaxed); }
  bool is_requested() const { return is_requested_.load(std::memory_order_relaxed); }
  void throw_if_requested() const {
    if (is_requested()) throw Interrupted();
  }

 private:
  static const Interruption kNever;
  static inline constinit thread_local const Interruption* heeded_ = &kNever;

  std::atomic<bool> is_requested_{false};
};

inline constinit const Interruption Interruption::kNever;

}  // namespace weft
