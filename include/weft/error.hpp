#pragma once

#include <stdexcept>

/// Marks what libweft.so exports. Everything else, LLVM included, is hidden.
#define WEFT_API __attribute__((visibility("default")))

namespace weft {

/// A mistake in a program or its data. The message names the source position and the values involved.
class WEFT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A fault in Weft itself.
class WEFT_API InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace weft
