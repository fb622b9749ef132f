#pragma once

#include <memory>
#include <string>

#include "cpu/code.hpp"

namespace weft::cpu {

/// A function that is ready to call. Its machine code is freed with the last copy.
class MachineCode {
 public:
  MachineCode() = default;
  explicit MachineCode(std::shared_ptr<void> entry) : entry_(std::move(entry)) {}

  template <class FunctionPointer>
  FunctionPointer as() const {
    return reinterpret_cast<FunctionPointer>(entry_.get());
  }

 private:
  std::shared_ptr<void> entry_;
};

// Each of these optimises `code` in place and so uses it up. `entry` is the function to be called from outside. Threads
// may work on different Codes at once. Whatever LLVM refuses is an InternalError; so is malformed code, if the
// environment variable WEFT_VERIFY is set.

MachineCode compile(Code& code, Value entry);
std::string llvm_listing(Code& code, Value entry);
std::string assembly_listing(Code& code, Value entry);

}  // namespace weft::cpu
