#pragma once

#include "runtime/machine.hpp"

namespace weft::runtime {

constexpr int kMostThreads = 1024;

/// What the user lets a program run on.
struct Resources {
  bool interprets = false;
  bool chooses = false;        ///< The device is "auto".
  Machine* machine = nullptr;  ///< Null for a plan that is not to run.
  Device* device = nullptr;    ///< If one was named.
  int threads = 1;
};

/// An empty `device` and 0 `threads` are completed from the environment. Throws Error for a value that makes no sense.
Resources find_resources(Machine& machine, const std::string& device, int threads);

/// Empty if the variable is not set.
std::string from_environment(const char* name);

}  // namespace weft::runtime
