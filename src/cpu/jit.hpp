#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cpu/code.hpp"

namespace weft::cpu {

/// A function that is ready to call. Its machine code is freed with the last copy.
class MachineCode {
 public:
  MachineCode() = default;
  explicit MachineCode(std::shared_ptr<void> entry) : entry_(std::move(entry)) {}

  explicit operator bool() const { return entry_ != nullptr; }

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

/// A relocatable, position-independent ELF object for code.target(), which defines only `symbol`. It holds no address
/// of this process: it names what it needs of runtime::services, SLEEF and the C library.
std::string object_file(Code& code, Value entry, const std::string& symbol);
MachineCode compile(Code& code, Value entry);
std::string llvm_listing(Code& code, Value entry);
std::string assembly_listing(Code& code, Value entry);

/// Puts an object_file into executable memory. Objects with the same symbol are taken to be the same.
MachineCode load(std::string_view object, const std::string& symbol);

}  // namespace weft::cpu
