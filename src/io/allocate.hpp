#pragma once

#include "io/file_error.hpp"
#include "runtime/storage.hpp"

namespace weft::io {

/// Pool storage for the data of the file `path`.
inline runtime::StorageRef allocate_for(std::string_view path, std::size_t bytes) {
  runtime::StorageRef storage = runtime::try_allocate(bytes);
  if (!storage) fail_in_file(path, fmt::format("out of memory: cannot allocate {} bytes", bytes));
  return storage;
}

}  // namespace weft::io
