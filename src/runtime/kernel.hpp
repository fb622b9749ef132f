#pragma once

#include <cstdint>
#include <string>

#include "runtime/storage.hpp"

namespace weft::runtime {

/// Why a kernel stopped early.
struct Failure {
  static constexpr int kMaxDetails = 16;
  static constexpr std::int64_t kNone = -1;  ///< Also when a kernel gives up because another chunk failed.

  std::int64_t message = kNone;  ///< In Plan::messages.
  std::uint64_t details[kMaxDetails];
};

class Launch;

/// What one thread needs while it runs a kernel. Generated code uses the first two members.
struct KernelContext {
  Failure failure;
  const void* stack_limit = nullptr;
  Storage* allocations = nullptr;  ///< Those still alive, so that a failed kernel leaks nothing.
  std::int64_t small_bytes = 0;    ///< In the small ones among those.
  Launch* launch = nullptr;
};

/// Runs the indices [begin, end), which are the chunk number `chunk`. Returns false after filling in context->failure.
///
/// A scalar takes one slot, as in Scalar::bits. An array's storage takes two: the address of its bytes, and the Storage
/// if the kernel is to own it, or else null. Results follow the same rule.
using KernelCode = bool (*)(KernelContext* context, const std::uint64_t* arguments, std::uint64_t* results,
                            std::int64_t begin, std::int64_t end, std::int64_t chunk);

class DiskCache;
struct KernelVariant;

/// Supplies the code for a plan's kernels, each when it is first needed. Calls may come from several threads at once.
class KernelProvider {
 public:
  virtual ~KernelProvider() = default;
  virtual KernelCode provide(int kernel) = 0;
  /// The text of a device kernel.
  virtual std::string source(int kernel, const KernelVariant& variant) = 0;
  /// Where devices keep what they build from such text. Null for nowhere.
  virtual const DiskCache* cache() const { return nullptr; }
};

}  // namespace weft::runtime
