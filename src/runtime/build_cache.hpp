#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "drivers/driver.hpp"

namespace weft::runtime {

class DiskCache;

/// The kernels that a device built most recently, by their text, since a build takes up to a second.
class BuildCache {
 public:
  static constexpr std::size_t kMostKernels = 512;

  struct Found {
    std::shared_ptr<drivers::Kernel> kernel;
    bool is_new = false;  ///< It had to be compiled.
  };

  using Build = std::function<std::shared_ptr<drivers::Kernel>(const std::string& source)>;

  explicit BuildCache(drivers::Driver& driver) : driver_(driver) {}

  /// Any thread may call it. What this process has not built may be on the `disk`.
  Found find_or_build(std::string source, const DiskCache* disk = nullptr);
  /// For the user's own kernels. `source` has all that tells one from another, but for files that it includes, so these
  /// never go to disk.
  Found find_or_build(std::string source, const Build& build);

 private:
  struct Entry {
    std::string source;
    std::shared_ptr<drivers::Kernel> kernel;
  };

  drivers::Driver& driver_;
  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The least recently used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_source_;
};

}  // namespace weft::runtime
