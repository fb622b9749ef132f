#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace weft::runtime {

constexpr std::size_t kWorkerStackBytes = std::size_t{16} << 20;

/// Threads that help whoever asks. Any number of threads may use one crew at once, its own among them.
class Crew {
 public:
  virtual ~Crew() = default;

  /// Calls `own` on this thread, and meanwhile `help` on up to `helpers` others, as far as they are free. Returns once
  /// no call is running. Neither may throw.
  virtual void run(int helpers, const std::function<void()>& own, const std::function<void()>& help) = 0;
};

// `threads` counts the caller. A crew lasts as long as the process.

/// On oneTBB, which shares its threads with the host program's. An exported library defines this as a plain crew.
Crew& make_shared_crew(int threads);
/// On threads of its own, for where oneTBB is absent or has lost its threads.
Crew& make_plain_crew(int threads);

}  // namespace weft::runtime
