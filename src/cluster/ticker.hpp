#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace weft::cluster {

/// A thread that calls a function now and then, for as long as this lives.
class Ticker {
 public:
  Ticker(std::chrono::milliseconds period, std::function<void()> tick)
      : thread_([this, period, tick = std::move(tick)] {
          std::unique_lock lock(mutex_);
          while (!ending_.wait_for(lock, period, [this] { return has_ended_; })) tick();
        }) {}

  ~Ticker() {
    {
      const std::lock_guard lock(mutex_);
      has_ended_ = true;
    }
    ending_.notify_one();
    thread_.join();
  }

 private:
  std::mutex mutex_;
  std::condition_variable ending_;
  bool has_ended_ = false;
  std::thread thread_;
};

}  // namespace weft::cluster
