#include "support/deep_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <utility>

#include "support/site.hpp"
#include "support/stack_switch.hpp"
#include "support/thread_stack.hpp"

namespace weft {

namespace {

constexpr std::size_t kMegabyte = std::size_t{1} << 20;
constexpr std::size_t kStackBytes = 512 * kMegabyte;
constexpr std::size_t kReserveBytes = 8 * kMegabyte;
constexpr std::size_t kGuardBytes = kMegabyte;
constexpr std::size_t kResidentBytes = 4 * kMegabyte;

class DeepStack {
 public:
  DeepStack() = default;
  DeepStack(const DeepStack&) = delete;
  DeepStack& operator=(const DeepStack&) = delete;
  ~DeepStack() {
    if (bottom_ != nullptr) munmap(bottom_, kStackBytes);
    bottom_ = nullptr;
  }

  const void* limit() const { return work_ != nullptr ? bottom_ + kReserveBytes : nullptr; }

  void run(const std::function<void()>& work, void (*entry)()) {
    if (bottom_ == nullptr) map();
    // Not swapcontext, of which AddressSanitizer warns on standard error.
    ucontext_t caller;
    ucontext_t callee;
    getcontext(&caller);
    if (work_ == nullptr) {
      callee = caller;
      callee.uc_stack = {.ss_sp = bottom_, .ss_size = kStackBytes};
      callee.uc_link = &caller;
      makecontext(&callee, entry, 0);
      work_ = &work;
      switch_.leave_for(bottom_, kStackBytes);
      setcontext(&callee);
    }
    switch_.arrive_back();
    work_ = nullptr;
    release_deep_pages();
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

  void do_work() noexcept {
    switch_.arrive();
    try {
      (*work_)();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    switch_.leave_for_good();
  }

 private:
  void map() {
    void* pages =
        mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) fail_at(nullptr, "out of memory: no address space for a stack");
    bottom_ = static_cast<std::byte*>(pages);
    mprotect(bottom_, kGuardBytes, PROT_NONE);
  }

  /// Return addresses are never zero, so a stretch of zeros means that the stack did not grow this far.
  [[gnu::no_sanitize_address]] void release_deep_pages() {
    constexpr std::size_t kProbeWords = 512;
    const auto* probe = reinterpret_cast<const std::size_t*>(bottom_ + kStackBytes - kResidentBytes) - kProbeWords;
    std::size_t seen = 0;
    for (std::size_t word = 0; word < kProbeWords; ++word) seen |= probe[word];
    if (seen != 0) madvise(bottom_, kStackBytes - kResidentBytes, MADV_DONTNEED);
  }

  std::byte* bottom_ = nullptr;
  const std::function<void()>* volatile work_ = nullptr;  ///< Tells the second return of getcontext from the first.
  std::exception_ptr thrown_;
  StackSwitch switch_;
};

thread_local DeepStack deep_stack;

}  // namespace

void on_deep_stack(const std::function<void()>& work) {
  if (deep_stack.limit() != nullptr) return work();
  deep_stack.run(work, [] { deep_stack.do_work(); });
}

const void* deep_stack_limit() { return deep_stack.limit(); }

bool deep_stack_is_full() { return std::less<const void*>()(__builtin_frame_address(0), deep_stack.limit()); }

bool stack_is_full() {
  if (deep_stack.limit() != nullptr) return deep_stack_is_full();
  // Its last stretch is kept for reporting the error.
  const std::span<const std::byte> stack = thread_stack();
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return here - reinterpret_cast<std::uintptr_t>(stack.data()) < std::min(stack.size() / 4, kMegabyte / 4);
}

}  // namespace weft
