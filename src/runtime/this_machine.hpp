#pragma once

#include "runtime/machine.hpp"

namespace weft::runtime {

struct Family {
  std::string_view name;
  drivers::Dialect dialect;
};

constexpr Family kFamilies[] = {{"cuda", drivers::Dialect::Cuda}, {"opencl", drivers::Dialect::OpenCl}};

/// The computer that the process runs on. Errors list the `host_names` among its devices.
std::unique_ptr<Machine> make_this_machine(std::vector<std::string> host_names);

}  // namespace weft::runtime
